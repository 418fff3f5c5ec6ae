// options: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
// options: --add-opens java.base/jdk.internal.reflect=ALL-UNNAMED
// options: --add-opens java.base/java.lang=ALL-UNNAMED
import static support.Internals.call;
import static support.Out.attempt;
import static support.Out.explains;
import static support.Out.show;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.time.Instant;
import java.util.AbstractList;
import java.util.List;
import java.util.TreeMap;
import jdk.internal.misc.Signal;
import jdk.internal.misc.Unsafe;

/** What the natives of {@code java.base} make of bad and unusual arguments, messages included. */
public class NativeMessages {
    static class Copyable extends WeakReference<Object> implements Cloneable {
        Copyable() {
            super(null);
        }

        Object copy() throws CloneNotSupportedException {
            return clone();
        }
    }

    static void copy(Object source, int from, Object target, int to, int length) {
        explains("arraycopy", () -> System.arraycopy(source, from, target, to, length));
    }

    static void copies() {
        Object[] samples = {"text", new int[2], new boolean[3], new Object[] {1, "a"}, new String[2], new Long[] {1L}};
        for (Object source : samples) {
            for (Object target : samples) {
                copy(source, 0, target, 0, 1);
            }
            copy(source, -1, source, -2, -3);
            copy(source, 0, source, -2, -3);
            copy(source, 0, source, 0, -3);
            copy(source, Integer.MAX_VALUE, source, 0, Integer.MAX_VALUE);
            copy(source, 0, source, 3, 1);
        }
    }

    static void arrays() {
        Object[] values = {null, true, (byte) -1, 'c', (short) -2, -3, 1L << 40, 1.5f, 2.5, "text"};
        Class<?>[] types = {
            boolean.class, byte.class, char.class, short.class, int.class, long.class,
            float.class, double.class, Number.class
        };
        for (Class<?> type : types) {
            Object array = Array.newInstance(type, 1);
            for (Object value : values) {
                explains(type + " = " + value, () -> {
                    Array.set(array, 0, value);
                    show("holds", Array.get(array, 0));
                });
            }
            explains("as short", () -> show("is", Array.getShort(array, 0)));
            explains("as float", () -> show("is", Array.getFloat(array, 0)));
            explains("set char", () -> Array.setChar(array, 0, 'x'));
            explains("past the end", () -> Array.get(array, 1));
            explains("wrong and past the end", () -> Array.set(array, 1, "text"));
        }
        explains("no array", () -> Array.getLength("text"));
        explains("no primitive array", () -> Array.getInt("text", 0));
        explains("negative", () -> Array.newInstance(void.class, -1));
        explains("void", () -> Array.newInstance(void.class, 1));
        explains("no dimensions", () -> Array.newInstance(int.class));
        explains("many dimensions", () -> Array.newInstance(int.class, new int[256]));
        explains("many in all", () -> Array.newInstance(int[].class, new int[255]));
        explains("negative void", () -> Array.newInstance(void.class, 1, -1));
        explains("negative inner", () -> Array.newInstance(int.class, 0, -4));
    }

    static void constantPool() {
        Object pool = call(Copyable.class, "getConstantPool");
        for (int i = 1; i < (int) call(pool, "getSize"); i++) {
            int index = i;
            attempt("entry " + index, () -> switch (call(pool, "getTagAt", index).toString()) {
                case "CLASS" -> call(pool, "getClassAt", index);
                case "METHODREF" -> List.of(call(pool, "getClassRefIndexAt", index),
                        call(pool, "getNameAndTypeRefIndexAt", index),
                        List.of((String[]) call(pool, "getMemberRefInfoAt", index)), call(pool, "getMethodAt", index));
                case "NAMEANDTYPE" -> call(pool, "getNameAndTypeRefInfoAt", index);
                default -> call(pool, "getUTF8At", index);
            });
        }
        explains("outside the pool", () -> call(pool, "getIntAt", -1));
        explains("wrong entry", () -> call(pool, "getIntAt", 1));
    }

    public static void main(String[] args) {
        copies();
        arrays();
        constantPool();
        explains("clone", () -> new NativeMessages().clone());
        explains("clone a reference", () -> new Copyable().copy());
        explains("notify", () -> args.notify());
        explains("wait", () -> args.wait(-1));
        explains("sleep", () -> Thread.sleep(-1));
        for (Class<?> type : List.of(AbstractList.class, List.class, int[].class, int.class, Class.class)) {
            explains("allocate", () -> Unsafe.getUnsafe().allocateInstance(type));
        }
        for (String name : List.of("invoke", "invokeExact")) {
            attempt(name, () -> MethodHandle.class.getMethod(name, Object[].class)
                    .invoke(MethodHandles.zero(int.class), (Object) new Object[0]));
        }
        for (String name : List.of("CHLD", "CLD", "IOT", "int")) {
            attempt(name, () -> new Signal(name).getNumber());
        }
        show("package", TreeMap.class.getPackage(), TreeMap.class.getPackage().isSealed());
        show("clocks agree", Math.abs(Instant.now().toEpochMilli() - System.currentTimeMillis()) < 60_000);
    }
}
