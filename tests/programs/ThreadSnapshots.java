// jdk: 25
// options: --add-opens java.base/jdk.internal.vm=ALL-UNNAMED
import static support.Internals.call;
import static support.Out.show;

import java.lang.management.ManagementFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import support.Out;
import support.Threads;

/** The monitors that a thread dump lists, for platform threads and for virtual threads off their carriers. */
public class ThreadSnapshots {
    record Lock(String name) {}

    static void holding(Lock outer, Lock inner, Out.Action body) throws Throwable {
        synchronized (outer) {
            holding(inner, body);
        }
    }

    static void holding(Lock lock, Out.Action body) throws Throwable {
        synchronized (lock) {
            body.run();
        }
    }

    static Thread start(Thread.Builder builder, Thread.State state, Out.Action body) throws InterruptedException {
        Thread thread = builder.start(Threads.runnable(body));
        Threads.await(thread, state);
        return thread;
    }

    static void describe(Thread thread, String blocker) {
        Object snapshot = call("jdk.internal.vm.ThreadSnapshot", "of", thread);
        show(blocker, call(snapshot, "threadState"), call(snapshot, blocker));
        var trace = (StackTraceElement[]) call(snapshot, "stackTrace");
        for (int depth = 0; depth < trace.length; depth++) {
            for (Object lock : ((Stream<?>) call(snapshot, "ownedMonitorsAt", depth)).toList()) {
                show("  locked", lock, trace[depth]);
            }
        }
    }

    /** A notified thread needs its monitor back from one that needs the notified thread's. */
    static void deadlockOnReentry(Thread.Builder builder) throws InterruptedException {
        Lock kept = new Lock("kept"), awaited = new Lock("awaited");
        Thread notified = start(builder, Thread.State.WAITING, () -> holding(kept, awaited, awaited::wait));
        start(builder, Thread.State.BLOCKED, () -> holding(awaited, () -> {
            awaited.notify();
            holding(kept, () -> {});
        }));
        show("notified", notified.getState());
        long[] found = ManagementFactory.getThreadMXBean().findMonitorDeadlockedThreads();
        // HotSpot overlooks this deadlock.
        show("found", found == null ? !System.getProperty("java.vm.name").contains("Siphon") : found.length == 2);
    }

    public static void main(String[] args) throws InterruptedException {
        for (Thread.Builder builder : new Thread.Builder[] {Thread.ofPlatform().daemon(), Thread.ofVirtual()}) {
            Lock a = new Lock("a"), b = new Lock("b"), c = new Lock("c"), d = new Lock("d"), e = new Lock("e");
            describe(start(builder, Thread.State.WAITING, () -> holding(a, b, () -> {
                while (true) {
                    LockSupport.park(c);
                }
            })), "parkBlocker");
            describe(start(builder, Thread.State.BLOCKED, () -> holding(c, b, () -> {})), "blockedOn");
            describe(start(builder, Thread.State.WAITING, () -> holding(d, e, e::wait)), "waitingOn");
        }
        deadlockOnReentry(Thread.ofPlatform().daemon());
    }
}
