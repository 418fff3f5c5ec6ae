package races;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.openjdk.jcstress.annotations.*;
import org.openjdk.jcstress.infra.results.*;

/** Each test lists the outcomes that JLS 17.4 and 17.5 allow. Any other fails it. */
public class Races {
    /** Neither load may pass the store before it. */
    @JCStressTest @State @Outcome(id = {"0, 1", "1, 0", "1, 1"}, expect = ACCEPTABLE)
    public static class VolatileDekker {
        volatile int x, y;
        @Actor void first(II_Result r) { x = 1; r.r1 = y; }
        @Actor void second(II_Result r) { y = 1; r.r2 = x; }
    }

    @JCStressTest @State @Outcome(id = {"0, 1", "1, 0", "1, 1"}, expect = ACCEPTABLE)
    public static class ReferenceDekker {
        volatile Object x, y;
        @Actor void first(II_Result r) { x = this; r.r1 = y == null ? 0 : 1; }
        @Actor void second(II_Result r) { y = this; r.r2 = x == null ? 0 : 1; }
    }

    @JCStressTest @State @Outcome(id = {"0, 1", "1, 0", "1, 1"}, expect = ACCEPTABLE)
    public static class ElementDekker {
        static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(int[].class);
        final int[] cells = new int[2];
        @Actor void first(II_Result r) { ELEMENT.setVolatile(cells, 0, 1); r.r1 = (int) ELEMENT.getVolatile(cells, 1); }
        @Actor void second(II_Result r) { ELEMENT.setVolatile(cells, 1, 1); r.r2 = (int) ELEMENT.getVolatile(cells, 0); }
    }

    @JCStressTest @State @Outcome(id = {"0, 1", "1, 0", "1, 1"}, expect = ACCEPTABLE)
    public static class FencedDekker {
        int x, y;
        @Actor void first(II_Result r) { x = 1; VarHandle.fullFence(); r.r1 = y; }
        @Actor void second(II_Result r) { y = 1; VarHandle.fullFence(); r.r2 = x; }
    }

    /** The first load of the data tempts a compiler to reuse it after the flag. */
    @JCStressTest @State @Outcome(id = {"., 0, .", "., 1, 1"}, expect = ACCEPTABLE)
    public static class VolatileMessage {
        int data;
        volatile int flag;
        @Actor void writer() { data = 1; flag = 1; }
        @Actor void reader(III_Result r) { int before = data, seen = flag, after = data; r.r1 = before; r.r2 = seen; r.r3 = after; }
    }

    @JCStressTest @State @Outcome(id = {"., 0, .", "., 1, 1"}, expect = ACCEPTABLE)
    public static class ReleasedMessage {
        int data;
        final AtomicInteger flag = new AtomicInteger();
        @Actor void writer() { data = 1; flag.setRelease(1); }
        @Actor void reader(III_Result r) { int before = data, seen = flag.getAcquire(), after = data; r.r1 = before; r.r2 = seen; r.r3 = after; }
    }

    @JCStressTest @State @Outcome(id = {"0", "-1"}, expect = ACCEPTABLE)
    public static class VolatileLong {
        volatile long x;
        @Actor void writer() { x = -1; }
        @Actor void reader(J_Result r) { r.r1 = x; }
    }

    /** JLS 17.6. */
    @JCStressTest @State @Outcome(id = "1, 1", expect = ACCEPTABLE)
    public static class NoWordTearing {
        final byte[] bytes = new byte[2];
        @Actor void first() { bytes[0] = 1; }
        @Actor void second() { bytes[1] = 1; }
        @Arbiter void judge(II_Result r) { r.r1 = bytes[0]; r.r2 = bytes[1]; }
    }

    @JCStressTest @State @Outcome(id = {"-1", "4"}, expect = ACCEPTABLE)
    public static class FinalFields {
        record Frozen(int a, long b, int[] reachable) {}
        int one = 1;
        Frozen published;
        @Actor void writer() { published = new Frozen(one, one, new int[] {one, one}); }
        @Actor void reader(I_Result r) {
            Frozen seen = published;
            r.r1 = seen == null ? -1 : seen.a + (int) seen.b + seen.reachable[0] + seen.reachable[1];
        }
    }

    /** A racing reader never finds a missing header or a stale length. */
    @JCStressTest @State @Outcome(id = {"-1", "5"}, expect = ACCEPTABLE)
    public static class ArrayHeader {
        Object published;
        @Actor void writer() { published = new long[5]; }
        @Actor void reader(I_Result r) { Object seen = published; r.r1 = seen == null ? -1 : ((long[]) seen).length; }
    }

    @JCStressTest @State @Outcome(id = {"1, 2", "2, 1"}, expect = ACCEPTABLE)
    public static class AtomicIncrement {
        final AtomicLong count = new AtomicLong();
        @Actor void first(JJ_Result r) { r.r1 = count.incrementAndGet(); }
        @Actor void second(JJ_Result r) { r.r2 = count.updateAndGet(n -> n + 1); }
    }

    @JCStressTest @State @Outcome(id = {"true, false", "false, true"}, expect = ACCEPTABLE)
    public static class ByteExchange {
        static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(byte[].class);
        final byte[] bytes = new byte[4];
        @Actor void first(ZZ_Result r) { r.r1 = ELEMENT.compareAndSet(bytes, 1, (byte) 0, (byte) 1); }
        @Actor void second(ZZ_Result r) { r.r2 = ELEMENT.compareAndSet(bytes, 1, (byte) 0, (byte) -1); }
    }

    @JCStressTest @State @Outcome(id = {"1, 2", "2, 1"}, expect = ACCEPTABLE)
    public static class MonitorExclusion {
        int count;
        synchronized int next() { return ++count; }
        @Actor void first(II_Result r) { r.r1 = next(); }
        @Actor void second(II_Result r) { synchronized (this) { r.r2 = next(); } }
    }

    @JCStressTest @State @Outcome(id = {"1, 2", "2, 1"}, expect = ACCEPTABLE)
    public static class LockExclusion {
        final ReentrantLock lock = new ReentrantLock();
        int count;
        int next() { lock.lock(); try { return ++count; } finally { lock.unlock(); } }
        @Actor void first(II_Result r) { r.r1 = next(); }
        @Actor void second(II_Result r) { r.r2 = next(); }
    }

    /** Locking and hashing change the same word. */
    @JCStressTest @State @Outcome(id = "true", expect = ACCEPTABLE)
    public static class HashWhileLocked {
        int first, second;
        @Actor void first() { synchronized (this) { first = hashCode(); } }
        @Actor void second() { second = hashCode(); }
        @Arbiter void judge(Z_Result r) { r.r1 = first == second && first == hashCode(); }
    }

    @JCStressTest(Mode.Termination) @Outcome(id = "TERMINATED", expect = ACCEPTABLE)
    public static class VolatileSpin {
        volatile boolean done;
        @Actor void spin() { while (!done) {} }
        @Signal void signal() { done = true; }
    }

    @JCStressTest(Mode.Termination) @Outcome(id = "TERMINATED", expect = ACCEPTABLE)
    public static class WaitAndNotify {
        boolean done;
        @Actor synchronized void await() throws InterruptedException { while (!done) { wait(); } }
        @Signal synchronized void signal() { done = true; notify(); }
    }
}
