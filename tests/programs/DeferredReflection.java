// jdk: 21
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.Callable;

/** Reflection looks the same while the VM does it and once the library's method handles have taken over. */
public class DeferredReflection {
    interface Shape { default String name() { return "shape"; } }

    static class Square implements Shape {
        static volatile long count = 5;
        private final String label = String.valueOf("label");
        private short side;
        Object any;

        private Square() {}
        Square(long a, double b, char c, String d, boolean e) { any = "" + a + b + c + d + e; }
        Square(String problem) { throw new ClassCastException(problem); }

        @Override public String name() { return "square"; }
        private int grow(int by) { return side += (short) by; }
        static void fail(Object nothing) { nothing.hashCode(); }
        static String caller() { return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).getCallerClass().getName(); }
        static int many(String... all) { return all.length; }
        static void rest() throws InterruptedException { Thread.sleep(1); }
    }

    static String outcome(Callable<?> action) {
        try {
            return String.valueOf(action.call());
        } catch (InvocationTargetException e) {
            return e.getCause() + Arrays.toString(e.getCause().getStackTrace()).replaceAll("/0x\\w+", "");
        } catch (Exception e) {
            return e.toString();
        }
    }

    static void use(int times) throws Exception {
        Class<Square> type = Square.class;
        Square square = new Square();
        Method grow = type.getDeclaredMethod("grow", int.class), name = Shape.class.getMethod("name");
        Method fail = type.getDeclaredMethod("fail", Object.class), many = type.getDeclaredMethod("many", String[].class);
        Constructor<Square> wide = type.getDeclaredConstructor(long.class, double.class, char.class, String.class, boolean.class);
        Field side = type.getDeclaredField("side"), count = type.getDeclaredField("count"), label = type.getDeclaredField("label");
        List<Callable<?>> actions = List.of(
                () -> grow.invoke(square, 0) == grow.invoke(square, 0),
                () -> name.invoke(square),
                () -> fail.invoke(null, (Object) null),
                () -> many.invoke("ignored", (Object) new String[2]),
                () -> type.getDeclaredMethod("caller").invoke(null),
                () -> wide.newInstance(1L, 2.0, 'c', null, true).any,
                () -> type.getDeclaredConstructor(String.class).newInstance("problem"),
                () -> { side.set(square, (short) 3); return side.get(square); },
                () -> { count.set(null, 6L); return count.get("ignored") == count.get(null); },
                () -> label.get(square));
        for (Callable<?> action : actions) {
            var outcomes = new LinkedHashSet<String>();
            for (int i = 0; i < times; i++) outcomes.add(outcome(action));
            System.out.println(outcomes);
        }
        if (times > 1) return;
        List<Callable<?>> unusual = List.of(
                () -> grow.invoke(square, (byte) 1), () -> grow.invoke(square, 1L), () -> name.invoke("text"),
                () -> name.invoke(null), () -> many.invoke(null, "one"), () -> wide.newInstance(1, 2, 'c', "", true).any,
                () -> wide.newInstance(), () -> side.getLong(square), () -> { label.set(square, ""); return 0; },
                () -> { type.getDeclaredField("any").set("text", 1); return 0; });
        unusual.forEach(action -> System.out.println(outcome(action)));
    }

    public static void main(String[] arguments) throws Exception {
        use(1);
        use(1100);
        Method rest = Square.class.getDeclaredMethod("rest");
        Thread.startVirtualThread(() -> System.out.println(outcome(() -> rest.invoke(null)))).join();
    }
}
