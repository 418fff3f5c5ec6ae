// jdk: 21
// options: --enable-preview
import static support.Out.fails;
import static support.Out.show;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.locks.LockSupport;
import support.Out;
import support.Threads;

/** Virtual threads through their public interface: yielding, parking, sleeping, interrupts and locals. */
public class VirtualThreads {
    static final ScopedValue<String> SCOPED = ScopedValue.newInstance();
    static final ThreadLocal<Integer> LOCAL = new ThreadLocal<>();
    static volatile boolean released;

    static Thread start(Out.Action body) {
        return Thread.ofVirtual().name("virtual").start(Threads.runnable(body));
    }

    /** A thread cannot unmount with a class initialiser on its stack, so it blocks its carrier instead. */
    static class Pinned {
        static {
            Thread.yield();
            LockSupport.parkNanos(1_000_000);
        }

        static final String DONE = String.valueOf(Thread.currentThread().isVirtual());
    }

    static void failAfterYield() {
        Thread.yield();
        throw new IllegalStateException();
    }

    public static void main(String[] args) throws Exception {
        start(() -> {
            Thread self = Thread.currentThread();
            ScopedValue.where(SCOPED, "bound").run(() -> {
                Thread.yield();
                show("identity", self == Thread.currentThread(), self.isVirtual(), self.getName(), SCOPED.get());
            });
            show("pinned", Pinned.DONE);
            try {
                failAfterYield();
            } catch (IllegalStateException e) {
                show("trace", Out.frames(e));
            }
        }).join();

        Thread parked = start(() -> {
            while (!released) {
                LockSupport.park();
            }
            show("unparked");
        });
        Threads.await(parked, Thread.State.WAITING);
        released = true;
        LockSupport.unpark(parked);
        parked.join();

        Thread sleeper = start(() -> fails("sleep", () -> Thread.sleep(1_000_000)));
        Threads.await(sleeper, Thread.State.TIMED_WAITING);
        sleeper.interrupt();
        sleeper.join();

        SynchronousQueue<Integer> channel = new SynchronousQueue<>();
        List<Future<Integer>> results = new ArrayList<>();
        int sum = 0;
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 300; i++) {
                int id = i;
                results.add(executor.submit(() -> {
                    LOCAL.set(id);
                    Thread.sleep(1);
                    channel.put(id);
                    return LOCAL.get() - id;
                }));
            }
            System.gc();
            for (int i = 0; i < 300; i++) {
                sum += channel.take();
            }
        }
        show("many", sum, results.stream().allMatch(result -> result.resultNow() == 0));
    }
}
