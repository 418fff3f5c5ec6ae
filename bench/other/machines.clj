;; Protocols, sorted collections, atoms, transients and the reader.
(require '[clojure.edn :as edn] '[clojure.walk :as walk])

(defprotocol Machine (step [this input]))

(deftype Adder [total]
  Machine
  (step [_ input] (Adder. (mod (+ total input) 1000003))))

(println (.total ^Adder (reduce step (Adder. 0) (range 500000))))

(defn primes [limit]
  (loop [n 2 marks (transient {}) found []]
    (cond (> n limit) found
          (get marks n) (recur (inc n) marks found)
          :else (recur (inc n) (reduce #(assoc! %1 %2 true) marks (range (* n n) (inc limit) n)) (conj found n)))))

(def gaps (atom (sorted-map)))
(doseq [[a b] (partition 2 1 (primes 300000))]
  (swap! gaps update (- b a) (fnil conj []) a))

(def copy (walk/postwalk #(if (number? %) (inc %) %) (edn/read-string (pr-str @gaps))))
(println (take 5 (sort (map (fn [[gap starts]] [gap (count starts)]) copy))))
