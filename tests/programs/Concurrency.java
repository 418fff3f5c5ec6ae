import static support.Out.attempt;
import static support.Out.show;

import java.util.TreeMap;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.RecursiveTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import support.Threads;

/** {@code java.util.concurrent} under contention, and the ordering of volatile accesses that it rests on. */
public class Concurrency {
    static class Fibonacci extends RecursiveTask<Integer> {
        private static final long serialVersionUID = 1;
        final int n;

        Fibonacci(int n) {
            this.n = n;
        }

        @Override
        protected Integer compute() {
            if (n < 2) {
                return n;
            }
            var forked = new Fibonacci(n - 1).fork();
            return new Fibonacci(n - 2).compute() + forked.join();
        }
    }

    static int guarded;
    static volatile boolean firstWants;
    static volatile boolean secondWants;
    static volatile boolean firstYields;

    /** Peterson's lock excludes only if a volatile store is ordered before a later volatile load. */
    static void peterson(boolean first) {
        for (int i = 0; i < 5000; i++) {
            if (first) {
                firstWants = true;
            } else {
                secondWants = true;
            }
            firstYields = first;
            while ((first ? secondWants : firstWants) && firstYields == first) {
                LockSupport.parkNanos(1000);
            }
            guarded++;
            if (first) {
                firstWants = false;
            } else {
                secondWants = false;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        AtomicLong atomic = new AtomicLong();
        LongAdder adder = new LongAdder();
        ReentrantLock lock = new ReentrantLock();
        var counts = new ConcurrentHashMap<Integer, Integer>();
        var queue = new ConcurrentLinkedQueue<Integer>();
        CyclicBarrier barrier = new CyclicBarrier(4, () -> show("barrier", atomic));
        Threads.race(4, () -> {
            for (int i = 1; i <= 2000; i++) {
                atomic.addAndGet(i);
                adder.increment();
                counts.merge(i % 40, 1, Integer::sum);
                queue.add(i);
                lock.lock();
                guarded += queue.remove();
                lock.unlock();
                if (i % 1000 == 0) {
                    barrier.await();
                }
            }
        });
        show("totals", adder, guarded, new TreeMap<>(counts), queue);

        guarded = 0;
        Thread second = Threads.start("second", () -> peterson(false));
        peterson(true);
        second.join();
        show("Peterson", guarded);

        ScheduledExecutorService pool = Executors.newScheduledThreadPool(2);
        BlockingQueue<Integer> channel = new ArrayBlockingQueue<>(4);
        pool.execute(Threads.runnable(() -> {
            for (int i = 0; i < 500; i++) {
                channel.put(i);
            }
        }));
        int sum = 0;
        for (int i = 0; i < 500; i++) {
            sum += channel.take();
        }
        show("channel", sum, channel.poll(1, TimeUnit.MILLISECONDS));
        show("scheduled", pool.schedule(() -> "later", 2, TimeUnit.MILLISECONDS).get());
        attempt("failed task", () -> pool.submit(() -> Integer.parseInt("x")).get());
        show("futures", CompletableFuture.supplyAsync(() -> 6, pool)
                .thenCombine(CompletableFuture.supplyAsync(() -> 7), Math::multiplyExact).join());
        pool.shutdown();
        show("terminated", pool.awaitTermination(1, TimeUnit.DAYS));
        show("fork and join", new ForkJoinPool(3).invoke(new Fibonacci(16)));
    }
}
