// options: -Xmx64m
// also: compile-gc
import static support.Out.show;

import java.util.concurrent.CountDownLatch;
import support.Gc;
import support.Threads;

/** Compiled loops that never call or allocate still stop for a collection, and go on with the moved objects. */
public class JitSafepoints {
    static volatile boolean stop;

    static final class Ring {
        Ring next = this;
        long visits;
    }

    static boolean chasePointers() {
        Ring first = new Ring();
        first.next = new Ring();
        first.next.next = first;
        long steps = 0;
        for (Ring at = first; !stop; at = at.next) {
            at.visits++;
            steps++;
        }
        return first.visits + first.next.visits == steps;
    }

    /** An address inside the array is live in the inner loop. */
    static boolean sweepArray() {
        long[] array = new long[1000];
        long sweeps = 0;
        while (!stop) {
            for (int i = 0; i < array.length; i++) {
                array[i] += i;
            }
            sweeps++;
        }
        return array[999] == 999 * sweeps && array[1] == sweeps;
    }

    /** Has no loop, and would run for years. */
    static long recurse(int depth, int[] moved) {
        return depth == 0 || stop ? moved[0] : recurse(depth - 1, moved) & recurse(depth - 1, moved);
    }

    public static void main(String[] args) throws Exception {
        Object[] results = new Object[3];
        CountDownLatch started = new CountDownLatch(results.length);
        Thread[] threads = new Thread[results.length];
        for (int i = 0; i < threads.length; i++) {
            int which = i;
            threads[i] = Threads.start("spinner", () -> {
                started.countDown();
                results[which] = which == 0 ? chasePointers() : which == 1 ? sweepArray() : recurse(60, new int[] {7});
            });
        }
        started.await();
        int traces = 0;
        for (int round = 0; round < 6; round++) {
            Thread.sleep(10);
            if (round % 3 == 2) {
                System.gc();
            } else {
                Gc.young();
            }
            traces += threads[round % threads.length].getStackTrace().length > 0 ? 1 : 0;
        }
        stop = true;
        for (Thread thread : threads) {
            thread.join();
        }
        show("results", results, traces);
    }
}
