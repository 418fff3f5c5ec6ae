// options: -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,JitElision::check
// skip: gc warm
import static support.Out.show;

import support.Hot;

/** Locks and boxes that compiled code does without are there when an exception or the interpreter needs them. */
public class JitElision {
    static final class Counter {
        int count;

        synchronized int add(int n) {
            return count += check(n);
        }
    }

    static int check(int n) {
        if (n % 3 == 0) {
            throw new IllegalStateException();
        }
        return n;
    }

    /** An exception passes through a lock that was never taken, and then through one that was. */
    static synchronized int unwound(int n) {
        return new Counter().add(n);
    }

    static int relocked(int n) {
        Object lock = new Object();
        synchronized (lock) {
            synchronized (lock) {
                n = n == Hot.ITERATIONS - 1 && Thread.holdsLock(lock) ? -1 : n;
            }
            return n == -1 && Thread.holdsLock(lock) ? -2 : n;
        }
    }

    static int reboxed(int n) {
        Integer small = n & 63;
        Long large = 1000L + n;
        boolean isLast = n == Hot.ITERATIONS - 1;
        return isLast && small == Integer.valueOf(n & 63) ? -large.intValue() : small + large.intValue();
    }

    public static void main(String[] args) {
        Object outer = new Object();
        synchronized (outer) {
            Hot.run("unwound", n -> {
                try {
                    return unwound(n);
                } catch (IllegalStateException e) {
                    return Thread.holdsLock(JitElision.class) || !Thread.holdsLock(outer) ? -1 : 0;
                }
            });
        }
        Hot.run("relocked", JitElision::relocked);
        Hot.run("reboxed", JitElision::reboxed);
        show("held", Thread.holdsLock(outer), Thread.holdsLock(JitElision.class));
    }
}
