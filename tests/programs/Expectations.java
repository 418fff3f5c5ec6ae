import static support.Out.explains;
import static support.Out.show;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** What real programs rely on, though no specification promises it. */
public class Expectations {
    public static class Base {
        public void overloaded(Object any) {}

        public void overloaded(int number) {}
    }

    public static class Derived extends Base {
        public void overloaded(String text) {}
    }

    static class Pair {
        int value = 0x04030201;
    }

    static void overloadsOfTheSubclassComeFirst() {
        List<String> declarers = new ArrayList<>();
        for (Method method : Derived.class.getMethods()) {
            if (method.getName().equals("overloaded")) {
                declarers.add(method.getDeclaringClass().getSimpleName());
            }
        }
        show("overloads", declarers);
    }

    static void identityHashesAreNeverNegative() {
        int bits = 0;
        for (int i = 0; i < 2000; i++) {
            bits |= System.identityHashCode(new Object());
        }
        show("hashes", bits > 0);
    }

    static Object unsafe(String name, Class<?>[] types, Object... arguments) throws ReflectiveOperationException {
        Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        return instance.getType().getMethod(name, types).invoke(instance.get(null), arguments);
    }

    static void offsetsCountBytes() throws ReflectiveOperationException {
        Class<?>[] place = {Object.class, long.class};
        long field = (long) unsafe("objectFieldOffset", new Class<?>[] {Field.class}, Pair.class.getDeclaredField("value"));
        long base = (int) unsafe("arrayBaseOffset", new Class<?>[] {Class.class}, byte[].class);
        byte[] bytes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
        show("offsets", unsafe("getShort", place, new Pair(), field + 1), unsafe("getLong", place, bytes, base + 3));
    }

    static void castsAreWordedAsFrameworksExpect() {
        for (Object value : new Object[] {1, new Pair(), new Pair[0], new java.sql.Date(0)}) {
            explains("cast", () -> ((String) value).length());
            explains("cast", () -> ((Derived) value).overloaded(0));
        }
    }

    static void throwFrom(int depth, int[] caught) {
        if (depth > 0) {
            throwFrom(depth - 1, caught);
            return;
        }
        for (int i = 0; i < 20_000; i++) {
            try {
                throw new IllegalStateException();
            } catch (IllegalStateException thrown) {
                caught[0] += i % 5000 == 0 ? thrown.getStackTrace().length : 1;
            }
        }
    }

    static void theHomeHasALauncher() throws Exception {
        Path java = Path.of(System.getProperty("java.home"), "bin", "java");
        Process child = new ProcessBuilder(java.toString(), "-version").redirectErrorStream(true).start();
        String text = new String(child.getInputStream().readAllBytes());
        show("launcher", child.waitFor(), text.contains('"' + System.getProperty("java.version") + '"'));
    }

    public static void main(String[] args) throws Exception {
        overloadsOfTheSubclassComeFirst();
        identityHashesAreNeverNegative();
        offsetsCountBytes();
        show("name", System.getProperty("java.vm.name").contains("OpenJDK"));
        castsAreWordedAsFrameworksExpect();
        int[] caught = {0};
        throwFrom(200, caught);
        show("exceptions", caught);
        theHomeHasALauncher();
    }
}
