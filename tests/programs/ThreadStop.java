import static support.Out.show;

import java.lang.reflect.InvocationTargetException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import support.Hot;
import support.Out;
import support.Threads;

/** {@code Thread.stop}, {@code suspend} and {@code resume}, which work on JDK 17 alone. */
public class ThreadStop {
    static final Object LOCK = new Object();
    static volatile long progress;

    static void call(Thread thread, String name) throws ReflectiveOperationException {
        Thread.class.getMethod(name).invoke(thread);
    }

    static void spin() {
        while (true) {
            progress++;
        }
    }

    static long recurse(int depth) {
        progress++;
        return depth == 0 ? 1 : recurse(depth - 1) + recurse(depth - 1);
    }

    static void awaitProgress(long steps) throws InterruptedException {
        for (long start = progress; progress - start < steps; ) {
            Thread.sleep(1);
        }
    }

    static Thread victim(String name, Out.Action body) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(1);
        Thread thread = Threads.start(name, () -> {
            try {
                synchronized (LOCK) {
                    started.countDown();
                    body.run();
                }
            } catch (Error death) {
                show(name, death.getClass(), Thread.holdsLock(LOCK));
            }
        });
        started.await();
        return thread;
    }

    static void stopRunning(String name, Out.Action body) throws Exception {
        Thread thread = victim(name, body);
        awaitProgress(200_000);
        call(thread, "suspend");
        // Suspension may take effect a few instructions late, as a poll does.
        long before;
        do {
            before = progress;
            System.gc();
            Thread.sleep(20);
        } while (progress != before);
        call(thread, "resume");
        awaitProgress(1000);
        call(thread, "stop");
        thread.join();
    }

    static void stopWaiting(String name, Thread.State state, Out.Action body) throws Exception {
        Thread thread = victim(name, body);
        Threads.await(thread, state);
        call(thread, "stop");
        thread.join();
    }

    public static void main(String[] args) throws Exception {
        Hot.run("warm-up", i -> recurse(1));
        try {
            call(Thread.currentThread(), "stop");
        } catch (InvocationTargetException e) {
            show("itself", e.getCause().getClass());
        }
        if (Runtime.version().feature() > 17) {
            return;
        }
        stopRunning("loop", ThreadStop::spin);
        stopRunning("recursion", () -> recurse(60));
        stopWaiting("sleep", Thread.State.TIMED_WAITING, () -> Thread.sleep(Long.MAX_VALUE));
        stopWaiting("wait", Thread.State.WAITING, LOCK::wait);
        stopWaiting("park", Thread.State.WAITING, () -> {
            while (true) {
                LockSupport.park();
            }
        });

        Thread unborn = new Thread(() -> show("ran"));
        call(unborn, "stop");
        unborn.start();
        unborn.join();
    }
}
