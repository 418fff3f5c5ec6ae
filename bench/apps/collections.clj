;; Clojure compiles this file, then works on persistent collections through sequences, transducers and multimethods.
(require '[clojure.string :as string])

(def scale (parse-long (or (first *command-line-args*) "1")))

(defn neighbours [[x y]]
  (for [dx [-1 0 1] dy [-1 0 1] :when (not= 0 dx dy)]
    [(+ x dx) (+ y dy)]))

(defn life [cells]
  (set (for [[cell n] (frequencies (mapcat neighbours cells))
             :when (or (= n 3) (and (= n 2) (cells cell)))]
         cell)))

(println (count (nth (iterate life #{[1 0] [2 0] [0 1] [1 1] [1 2]}) (* scale 600))))

(defrecord Entry [account kind amount])

(defmulti post (fn [_ entry] (:kind entry)))
(defmethod post :credit [ledger {:keys [account amount]}] (update ledger account (fnil + 0) amount))
(defmethod post :debit [ledger {:keys [account amount]}] (update ledger account (fnil - 0) amount))

(def entries
  (map #(->Entry (str "account-" (mod (* % 7919) 1009)) (if (zero? (mod % 3)) :debit :credit) (mod % 97))
       (range (* scale 200000))))

(println (->> (reduce post {} entries) (sort-by (juxt val key)) (take 3)))

(println (transduce (comp (map :account) (filter #(string/ends-with? % "7")) (map string/upper-case) (map count))
                    + entries))
