import static support.Out.explains;
import static support.Out.fails;
import static support.Out.show;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import support.Out;
import support.Threads;

/** Starting, joining, sleeping, parking and interrupting platform threads. */
public class ThreadLifecycle {
    static volatile boolean released;

    static void interrupts(String label, Thread.State state, Out.Action blocking) throws Exception {
        Thread thread = Threads.start(label, () -> {
            fails(label, blocking);
            show("  still flagged", Thread.currentThread().isInterrupted());
        });
        Threads.await(thread, state);
        thread.interrupt();
        thread.join();
    }

    static void parking() throws Exception {
        Thread self = Thread.currentThread();
        LockSupport.unpark(self);
        LockSupport.park();
        LockSupport.parkNanos(1_000_000);
        LockSupport.parkUntil(System.currentTimeMillis() + 1);
        LockSupport.parkUntil(1);
        self.interrupt();
        LockSupport.park();
        show("park returns", Thread.interrupted(), Thread.interrupted());

        Thread parked = Threads.start("parked", () -> {
            while (!released) {
                LockSupport.park("blocker");
            }
        });
        Threads.await(parked, Thread.State.WAITING);
        show("blocker", LockSupport.getBlocker(parked));
        released = true;
        LockSupport.unpark(parked);
        parked.join();
        LockSupport.unpark(parked);
    }

    public static void main(String[] args) throws Exception {
        ThreadLocal<String> own = ThreadLocal.withInitial(() -> "initial");
        ThreadLocal<String> inherited = new InheritableThreadLocal<>();
        own.set("main's");
        inherited.set("main's");
        Thread thread = new Thread(new ThreadGroup("group"), () -> {
            Thread self = Thread.currentThread();
            self.setName("renamed");
            show("inside", self.getState(), self.getThreadGroup().getName(), self.getPriority(), own.get(),
                    inherited.get());
        });
        thread.setPriority(3);
        show("new", thread.getName(), thread.getState(), thread.isAlive());
        thread.start();
        thread.join();
        show("ended", thread.getName(), thread.getState(), thread.isAlive(), thread.getThreadGroup());
        fails("restarted", thread::start);

        Thread failing = new Thread(() -> Integer.parseInt("x"), "failing");
        failing.setUncaughtExceptionHandler((source, thrown) -> show("handler", source.getName(), thrown));
        failing.start();
        failing.join();

        Thread main = Thread.currentThread();
        interrupts("sleep", Thread.State.TIMED_WAITING, () -> Thread.sleep(Long.MAX_VALUE));
        interrupts("join", Thread.State.WAITING, main::join);
        interrupts("park", Thread.State.TIMED_WAITING, () -> {
            while (!Thread.currentThread().isInterrupted()) {
                LockSupport.parkNanos(Long.MAX_VALUE);
            }
        });
        main.interrupt();
        explains("interrupted beforehand", () -> Thread.sleep(60_000));
        fails("negative sleep", () -> Thread.sleep(-1));
        parking();

        AtomicInteger ran = new AtomicInteger();
        for (int batch = 0; batch < 10; batch++) {
            Threads.race(20, () -> {
                Thread.yield();
                ran.incrementAndGet();
            });
        }
        show("many threads", ran);
    }
}
