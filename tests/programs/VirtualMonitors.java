// jdk: 25
// options: -Djdk.virtualThreadScheduler.parallelism=2 -Djdk.virtualThreadScheduler.maxPoolSize=2
import static support.Out.show;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** Far more virtual threads than carriers hold, block on and wait for monitors. Pinning would deadlock each part. */
public class VirtualMonitors {
    static final int THREADS = 200;

    interface Body {
        void run() throws InterruptedException;
    }

    static List<Thread> start(int count, Body body) {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            threads.add(Thread.ofVirtual().start(() -> {
                try {
                    body.run();
                } catch (InterruptedException e) {
                    show("interrupted", Thread.currentThread().isInterrupted());
                }
            }));
        }
        return threads;
    }

    static void join(List<Thread> threads) throws InterruptedException {
        for (Thread thread : threads) {
            thread.join();
        }
    }

    static void awaitState(List<Thread> threads, Thread.State state) throws InterruptedException {
        for (Thread thread : threads) {
            while (thread.getState() != state) {
                Thread.sleep(1);
            }
        }
    }

    int counter;
    boolean open;

    synchronized void incrementSlowly() {
        int before = counter;
        Thread.yield();
        counter = before + 1;
    }

    public static void main(String[] args) throws InterruptedException {
        CountDownLatch allHolding = new CountDownLatch(THREADS);
        AtomicInteger stillHeld = new AtomicInteger();
        join(start(THREADS, () -> {
            Object own = new Object();
            synchronized (own) {
                synchronized (own) {
                    allHolding.countDown();
                    allHolding.await();
                }
                stillHeld.addAndGet(Thread.holdsLock(own) ? 1 : 0);
            }
        }));
        show("parked while holding", stillHeld.get());

        VirtualMonitors shared = new VirtualMonitors();
        join(start(THREADS, () -> {
            for (int i = 0; i < 50; i++) {
                shared.incrementSlowly();
            }
        }));
        show("contended", shared.counter);

        Body waitUntilOpen = () -> {
            synchronized (shared) {
                while (!shared.open) {
                    shared.wait();
                }
                shared.counter--;
            }
        };
        List<Thread> interrupted = start(1, waitUntilOpen);
        List<Thread> waiting = start(THREADS, waitUntilOpen);
        awaitState(interrupted, Thread.State.WAITING);
        interrupted.get(0).interrupt();
        join(interrupted);
        awaitState(waiting, Thread.State.WAITING);
        synchronized (shared) {
            shared.open = true;
            shared.notifyAll();
            awaitState(waiting, Thread.State.BLOCKED);
            System.gc();
        }
        join(waiting);
        show("notified", shared.counter);

        join(start(THREADS, () -> {
            synchronized (shared) {
                shared.wait(5);
                shared.counter--;
            }
        }));
        show("timed out", shared.counter);
    }
}
