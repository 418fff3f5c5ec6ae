import static support.Out.attempt;
import static support.Out.fails;
import static support.Out.show;

import java.util.concurrent.CountDownLatch;
import support.Threads;

/** What triggers class initialisation, its order, recursion, failure and other threads (JVMS 5.5). */
public class Initialization {
    static int log(String name) {
        show("  initialising", name);
        return 1;
    }

    interface WithDefault { int X = log("WithDefault"); default void m() {} }
    interface Without extends WithDefault { int Y = log("Without"); }
    interface Second { int Z = log("Second"); default void n() {} }
    static class Parent { static int inherited = log("Parent"); }
    static class Child extends Parent implements Without, Second { static { log("Child"); } }

    static class Declarer { static int field = log("Declarer"); static void method() {} }
    static class Passive extends Declarer { static final int CONSTANT = 4; static { log("Passive"); } }

    interface SuperInterface { int X = log("SuperInterface"); default void m() {} }
    interface SubInterface extends SuperInterface { int Y = log("SubInterface"); }

    static class Stored { static int field = log("Stored"); }
    static class Constructed { static { log("Constructed"); } Constructed(int argument) {} }

    static class Ping { static int before = 1; static int value = Pong.value + 10; static int after = 2; }
    static class Pong { static int value = Ping.before * 100 + Ping.after; }

    static class Throws { static int value = 1 / (log("Throws") - 1); }
    static class BelowThrows extends Throws { static { log("BelowThrows"); } }
    static class ThrowsError {
        static int value = fail();
        static int fail() { throw new AssertionError(); }
    }

    static final CountDownLatch STARTED = new CountDownLatch(1);
    static volatile boolean finished;
    static Thread rival;

    /** Its methods get hot, and may be compiled, while other threads must still wait to enter them. */
    static class Slow {
        static int count;

        static {
            for (int i = 0; i < 30_000; i++) {
                bump();
            }
            STARTED.countDown();
            try {
                rival.join(100);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            finished = true;
        }

        static boolean ready() {
            count++;
            return finished;
        }
    }

    static boolean bump() {
        return Slow.ready();
    }

    public static void main(String[] args) throws Exception {
        show("passive uses", Passive.CONSTANT, new Passive[1].length, Passive.class, (Object) args instanceof Passive);
        Class.forName("Initialization$Passive", false, Initialization.class.getClassLoader()).getDeclaredMethods();
        show("inherited field", Passive.field);
        Passive.method();
        show("forName", Class.forName("Initialization$Passive"));

        show("new", new Child() != null);
        show("interface field", Without.Y, SubInterface.Y);
        Stored.field = log("the stored value") + 1;
        show("putstatic", Stored.field);
        new Constructed(log("the argument"));
        show("cycle", Ping.value, Pong.value);

        attempt("first failure", () -> Throws.value);
        for (int i = 0; i < 2; i++) {
            try {
                show("unreached", i == 0 ? Throws.value : new BelowThrows());
            } catch (NoClassDefFoundError e) {
                show("later failure", e.getMessage());
            }
        }
        fails("errors are not wrapped", () -> ThrowsError.value++);

        rival = Threads.start("rival", () -> {
            STARTED.await();
            show("rival waited", bump());
        });
        bump();
        rival.join();
    }
}
