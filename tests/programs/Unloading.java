import static support.Asm.PUBLIC;
import static support.Asm.STATIC;
import static support.Out.show;

import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import support.Asm;
import support.Loader;

/** A class stays for as long as anything can reach it, and no longer. */
public class Unloading {
    interface Keeper {
        Object keep(Class<?> plugin) throws Exception;
    }

    static Object kept;

    /** A function that adds a number and throws for a negative argument, with class variables of some size. */
    static Asm plugin(int addend) {
        return Asm.newClass("Plugin", Asm.OBJECT, "java/util/function/IntUnaryOperator")
                .field(PUBLIC | STATIC, "table", "[I")
                .method(STATIC, "<clinit>()V", "sipush 2000 newarray 10 putstatic Plugin.table:[I return")
                .method(PUBLIC, "applyAsInt(I)I", "iload_1 newarray 10 pop iload_1 sipush " + addend + " iadd ireturn");
    }

    static IntUnaryOperator instance(Class<?> plugin) throws Exception {
        return (IntUnaryOperator) plugin.getConstructor().newInstance();
    }

    static boolean goes(WeakReference<?> reference) throws InterruptedException {
        for (int i = 0; i < 10 && reference.get() != null; i++) {
            System.gc();
            Thread.sleep(i);
        }
        return reference.get() == null;
    }

    static WeakReference<?> define(Supplier<Class<?>> definer, Keeper keeper) throws Exception {
        Class<?> plugin = definer.get();
        kept = keeper.keep(plugin);
        return new WeakReference<>(plugin);
    }

    static void check(String label, Supplier<Class<?>> definer, Keeper keeper) throws Exception {
        WeakReference<?> plugin = define(definer, keeper);
        System.gc();
        boolean stayed = plugin.get() != null;
        kept = null;
        show(label, stayed, goes(plugin));
    }

    static Class<?> inOwnLoader(int addend) {
        return new Loader().define("Plugin", plugin(addend).bytes());
    }

    static Class<?> hidden() {
        try {
            return MethodHandles.lookup().defineHiddenClass(plugin(1).bytes(), true).lookupClass();
        } catch (IllegalAccessException e) {
            throw new AssertionError(e);
        }
    }

    static int apply(IntUnaryOperator function, int times) {
        int value = 0;
        for (int i = 0; i < times; i++) {
            value = function.applyAsInt(value & 7);
        }
        return value;
    }

    public static void main(String[] args) throws Exception {
        Supplier<Class<?>> own = () -> inOwnLoader(1);
        check("an instance", own, Unloading::instance);
        check("the loader", own, Class::getClassLoader);
        check("an array class", own, Class::arrayType);
        check("an empty array", own, plugin -> java.lang.reflect.Array.newInstance(plugin, 0));
        check("a stack trace", own, plugin -> {
            try {
                return instance(plugin).applyAsInt(-1);
            } catch (NegativeArraySizeException e) {
                return e;
            }
        });
        check("a loader that delegated", own, plugin -> {
            Loader child = new Loader(plugin.getClassLoader());
            Class.forName("Plugin", false, child);
            return child;
        });
        check("a hidden class's instance", Unloading::hidden, Unloading::instance);
        check("a hot call site", own, plugin -> {
            apply(instance(plugin), 200_000);
            return plugin;
        });
    }
}
