// options: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
// also: compile-gc
import static support.Out.fails;
import static support.Out.show;

import java.io.IOException;
import java.lang.reflect.Field;
import jdk.internal.misc.Unsafe;

/** The class library's {@code Unsafe}, on and off the heap. Offsets differ between VMs and are never printed. */
public class UnsafeAccess {
    static final Unsafe U = Unsafe.getUnsafe();

    static class Target {
        static long shared = 5;
        byte b = 1;
        short s = 2;
        int i = 3;
        long l = 4;
        double d = 5;
        Object o = "constructed";
    }

    static class Lazy {
        static { show("  initialising Lazy"); }
    }

    /** Whether a cache line always lies between a field that the library marks as contended and another. */
    static boolean areApart(String className, String contended, String other) throws ClassNotFoundException {
        Class<?> type = Class.forName("java.util.concurrent." + className);
        long offset = other == null ? 0 : U.objectFieldOffset(type, other);
        return Math.abs(U.objectFieldOffset(type, contended) - offset) >= 64;
    }

    static long offset(String name) {
        return U.objectFieldOffset(Target.class, name);
    }

    static void fields() throws Exception {
        Target t = (Target) U.allocateInstance(Target.class);
        show("unconstructed", t.b, t.s, t.i, t.l, t.d, t.o);
        U.putByte(t, offset("b"), (byte) -1);
        U.putDoubleVolatile(t, offset("d"), 0.5);
        show("atomics", U.compareAndSetShort(t, offset("s"), (short) 0, (short) -2), U.getAndAddInt(t, offset("i"), 7),
                U.compareAndExchangeLong(t, offset("l"), 1, 2), U.compareAndSetLong(t, offset("l"), 0, 1L << 40),
                U.compareAndSetReference(t, offset("o"), null, new int[] {6}));
        System.gc();
        show("stored", t.b, t.s, t.i, t.l, t.d, U.getReference(t, offset("o")));

        Field shared = Target.class.getDeclaredField("shared");
        show("static", U.getAndSetLong(U.staticFieldBase(shared), U.staticFieldOffset(shared), 6), Target.shared);

        // A compiler must see that the raw store and the field are the same memory.
        long at = offset("i");
        int sum = 0;
        for (int n = 0; n < 20_000; n++) {
            t.i = n;
            U.putInt(t, at, U.getInt(t, at) + 1);
            sum += t.i;
        }
        show("aliasing", sum);
    }

    static void memory() {
        long bytesBase = U.arrayBaseOffset(byte[].class);
        byte[] bytes = new byte[16];
        U.putLongUnaligned(bytes, bytesBase + 3, 0x0102030405060708L);
        Object[] objects = {"a", "b"};
        long second = U.arrayBaseOffset(Object[].class) + U.arrayIndexScale(Object[].class);
        show("elements", bytes, U.getIntUnaligned(bytes, bytesBase + 5, true),
                U.getAndSetReference(objects, second, "c"),
                objects, U.arrayIndexScale(long[].class));

        long address = U.allocateMemory(16);
        U.setMemory(address, 16, (byte) 9);
        U.copyMemory(bytes, bytesBase + 3, null, address, 8);
        address = U.reallocateMemory(address, 1 << 20);
        U.putChar(address + 14, '\uFFFE');
        U.copySwapMemory(null, address, bytes, bytesBase, 16, 4);
        show("off the heap", U.getLong(address), U.getShort(address + 14), bytes, U.addressSize(), U.pageSize());
        U.freeMemory(address);
        fails("negative size", () -> U.allocateMemory(-1));
    }

    public static void main(String[] args) throws Exception {
        fields();
        memory();
        show("contended", areApart("ForkJoinPool", "ctl", "queues"), areApart("atomic.Striped64$Cell", "value", null));
        show("uninitialised", U.shouldBeInitialized(Lazy.class));
        U.ensureClassInitialized(Lazy.class);
        show("uninitialised", U.shouldBeInitialized(Lazy.class));
        fails("abstract", () -> U.allocateInstance(Number.class));
        fails("throwException", () -> U.throwException(new IOException()));
    }
}
