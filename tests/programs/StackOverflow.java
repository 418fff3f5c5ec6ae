// options: -Xss512k
import static support.Out.show;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import support.Out;
import support.Threads;

/** Overflowing the stack through Java, native and VM frames is catchable, repeatable and releases monitors. */
public class StackOverflow {
    static final Object LOCK = new Object();
    static int depth;
    static int unwound;
    static Method method;
    static MethodHandle handle;

    static int plain(int n) {
        return plain(n + 1) + 1;
    }

    static double wide(long a, double b, long c, double d, long e, double f, long g, double h) {
        return wide(c, d, e, f, g, h, a, b) + a + b + c + d + e + f + g + h;
    }

    static synchronized void locked() {
        synchronized (LOCK) {
            locked();
        }
    }

    static void counted() {
        depth++;
        try {
            counted();
        } finally {
            unwound++;
        }
    }

    static void reflective() throws Throwable {
        try {
            method.invoke(null);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    static void handled() throws Throwable {
        handle.invokeExact();
    }

    /** Recurses through the native {@code Class.forName0} and the VM's upcall to the loader. */
    static class Endless extends ClassLoader {
        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            return Class.forName(name, false, new Endless());
        }
    }

    /** Overflows again in the handlers nearest the limit. */
    static int retrying() {
        try {
            return retrying();
        } catch (StackOverflowError e) {
            return bounded(20);
        }
    }

    static int bounded(int n) {
        return n == 0 ? 0 : bounded(n - 1) + 1;
    }

    static void overflows(String label, Out.Action action) throws Throwable {
        for (int round = 0; round < 2; round++) {
            try {
                action.run();
                show(label, "returned");
            } catch (StackOverflowError e) {
                show(label, "overflowed");
            }
        }
    }

    public static void main(String[] args) throws Throwable {
        method = StackOverflow.class.getDeclaredMethod("reflective");
        handle = MethodHandles.lookup().findStatic(StackOverflow.class, "handled", MethodType.methodType(void.class));
        // A class first initialised at the stack's limit would fail for good.
        Out.fails("prepared", () -> StackOverflow.class.getDeclaredMethod("bounded", int.class).invoke(null, "x"));
        new InvocationTargetException(null).getCause();

        try {
            plain(0);
        } catch (StackOverflowError e) {
            show("trace", e.getMessage(), e.getStackTrace().length, e.getStackTrace()[1]);
        }
        overflows("large frames", () -> wide(1, 2, 3, 4, 5, 6, 7, 8));
        overflows("monitors", StackOverflow::locked);
        show("monitors held", Thread.holdsLock(LOCK), Thread.holdsLock(StackOverflow.class));
        overflows("finally", StackOverflow::counted);
        show("every frame unwound", depth == unwound, depth > 2000);
        overflows("reflection", StackOverflow::reflective);
        overflows("method handle", StackOverflow::handled);
        overflows("class loading", () -> Class.forName("Absent", false, new Endless()));
        show("retried", retrying());
        Threads.start("other", () -> overflows("other thread", () -> plain(0))).join();
        Thread roomy = new Thread(null, () -> show("own stack size", bounded(100_000)), "roomy", 64 << 20);
        roomy.start();
        roomy.join();
    }
}
