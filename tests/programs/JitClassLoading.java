// also: compile-gc
// counters: compile/deoptimizations
import static support.Hot.ITERATIONS;
import static support.Out.attempt;
import static support.Out.show;

import java.util.concurrent.Semaphore;
import support.Hot;
import support.Threads;

/** Loading a class falsifies what compiled code assumed, while that code is on this stack or another thread's. */
public class JitClassLoading {
    static class Sole { int value() { return 1; } }
    static class Overrider extends Sole { @Override int value() { return 100; } }

    interface Service { default int value() { return 1; } }
    static class First implements Service {}
    static class Second implements Service { @Override public int value() { return 100; } }

    static class Deep { int value() { return 1; } }
    static class Deeper extends Deep { @Override int value() { return 100; } }

    static class Shared { int value() { return 1; } }
    static class Replacement extends Shared { @Override int value() { return 100; } }

    static class Late { static int value = 5; static { show("  initialising Late"); } }
    static class Broken { static int value = Integer.parseInt("x"); }

    /** By name, or verification would load the class early. */
    static <T> T load(String name, Class<T> type) {
        try {
            return type.cast(Class.forName("JitClassLoading$".concat(name)).getDeclaredConstructor().newInstance());
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    /** Runs a hook through a site too varied to inline, so that its caller has no branch to speculate on. */
    static final Runnable[] HOOKS = {() -> {}, () -> {}, () -> {}, () -> {}};

    static Sole sole = new Sole();
    static Deep deep = new Deep();
    static volatile Shared shared = new Shared();

    static long aroundHook(Runnable hook, long wide) {
        long before = sole.value() + wide;
        hook.run();
        return before * 1000 + sole.value();
    }

    static long inLoop() {
        Service service = new First();
        long sum = 0;
        for (int i = 0; i < 2 * ITERATIONS; i++) {
            if (i == ITERATIONS) {
                service = load("Second", Service.class);
            }
            sum += service.value();
        }
        return sum;
    }

    static long recursive(int depth, Runnable hook) {
        if (depth == 0) {
            hook.run();
            return 0;
        }
        int[] local = {depth};
        return deep.value() + recursive(depth - 1, hook) + deep.value() + local[0];
    }

    static long blocked(Runnable hook) {
        int before = shared.value();
        hook.run();
        return before * 1000L + shared.value();
    }

    static int rarely(int which) {
        return which == 1 ? Late.value : which == 2 ? Broken.value : 0;
    }

    public static void main(String[] args) throws Exception {
        Hot.run("warm", i -> aroundHook(HOOKS[i & 3], i) + recursive(2, HOOKS[i & 3])
                + blocked(HOOKS[i & 3]) + rarely(0));
        show("under an active frame", aroundHook(() -> sole = load("Overrider", Sole.class), 1L << 33));
        show("in a running loop", inLoop());
        show("under many frames", recursive(50, () -> {
            deep = load("Deeper", Deep.class);
            System.gc();
        }));

        Semaphore inside = new Semaphore(0);
        Semaphore resume = new Semaphore(0);
        Thread other = Threads.start("other", () -> show("under another thread's frame", blocked(() -> {
            inside.release();
            resume.acquireUninterruptibly();
        })));
        inside.acquire();
        shared = load("Replacement", Shared.class);
        resume.release();
        other.join();

        show("first use of a class", rarely(1));
        attempt("first use of a broken class", () -> rarely(2));
        Hot.run("recompiled", i -> aroundHook(HOOKS[i & 3], i) + rarely(i & 1));
    }
}
