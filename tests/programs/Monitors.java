// also: compile-gc
import static support.Out.fails;
import static support.Out.show;

import support.Threads;

/** Mutual exclusion, recursion, inflation, and {@code wait} and {@code notify}. */
public class Monitors {
    static int staticCount;
    int count;
    int slot;
    int permits;
    int waiting;

    static synchronized void bumpStatic() {
        staticCount++;
    }

    synchronized void bump() {
        count++;
    }

    synchronized void put(int value) throws InterruptedException {
        while (slot != 0) {
            wait();
        }
        slot = value;
        notifyAll();
    }

    synchronized int take() throws InterruptedException {
        while (slot == 0) {
            wait();
        }
        int value = slot;
        slot = 0;
        notifyAll();
        return value;
    }

    /** Waiting gives up every level of a recursive hold, and takes them all back. */
    synchronized int takeAtDepth(int depth) throws InterruptedException {
        return depth == 0 ? take() : takeAtDepth(depth - 1) + (Thread.holdsLock(this) ? 1 : 0);
    }

    synchronized void acquire() throws InterruptedException {
        waiting++;
        while (permits == 0) {
            wait();
        }
        permits--;
    }

    static int holdAll(Object[] locks, int index) {
        if (index == locks.length) {
            System.gc();
            int held = 0;
            for (Object lock : locks) {
                held += Thread.holdsLock(lock) ? 1 : 0;
            }
            return held;
        }
        locks[index] = new Object();
        synchronized (locks[index]) {
            return holdAll(locks, index + 1);
        }
    }

    public static void main(String[] args) throws Exception {
        Monitors shared = new Monitors();
        int hash = shared.hashCode();
        Threads.race(4, () -> {
            for (int i = 0; i < 10_000; i++) {
                shared.bump();
                bumpStatic();
                synchronized (shared) {
                    shared.bump();
                }
            }
        });
        show("exclusion", shared.count, staticCount, shared.hashCode() == hash);
        Object[] locks = new Object[100];
        show("many at once", holdAll(locks, 0), Thread.holdsLock(locks[0]));

        Object lock = new Object();
        Thread blocked;
        synchronized (lock) {
            blocked = Threads.start("blocked", () -> {
                synchronized (lock) {
                    show("entered despite the interrupt", Thread.interrupted());
                }
            });
            Threads.await(blocked, Thread.State.BLOCKED);
            blocked.interrupt();
            System.gc();
            show("releasing");
        }
        blocked.join();

        Thread producer = Threads.start("producer", () -> {
            for (int i = 1; i <= 301; i++) {
                shared.put(i);
            }
        });
        int sum = 0;
        for (int i = 0; i < 300; i++) {
            sum += shared.takeAtDepth(i);
        }
        show("handed over", sum, shared.take());
        producer.join();

        Thread[] waiters = new Thread[3];
        for (int i = 0; i < waiters.length; i++) {
            waiters[i] = Threads.start("waiter", shared::acquire);
            Threads.await(waiters[i], Thread.State.WAITING);
        }
        System.gc();
        for (int i = 0; i < waiters.length; i++) {
            synchronized (shared) {
                shared.permits++;
                shared.notify();
            }
        }
        for (Thread waiter : waiters) {
            waiter.join();
        }
        show("notified singly", shared.waiting, shared.permits);

        Thread interrupted = Threads.start("interrupted", () -> {
            synchronized (lock) {
                fails("interrupted wait", () -> lock.wait(Long.MAX_VALUE));
                show("holds again", Thread.holdsLock(lock), Thread.interrupted());
            }
        });
        Threads.await(interrupted, Thread.State.TIMED_WAITING);
        interrupted.interrupt();
        interrupted.join();

        synchronized (lock) {
            fails("timed wait", () -> lock.wait(1, 500));
            fails("negative wait", () -> lock.wait(-1));
        }
        fails("unowned wait", lock::wait);
        fails("unowned notify", lock::notify);
        fails("unowned notifyAll", shared::notifyAll);
    }
}
