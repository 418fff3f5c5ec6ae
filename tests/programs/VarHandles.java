import static support.Out.fails;
import static support.Out.show;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import support.Threads;

/** Variable handles on fields, elements and byte views, in each access mode and under contention. */
public class VarHandles {
    byte left;
    byte right;
    long wide;
    double real;
    String text;
    final int fixed = 1;
    static int shared;

    static VarHandle field(String name) throws ReflectiveOperationException {
        return MethodHandles.lookup().unreflectVarHandle(VarHandles.class.getDeclaredField(name));
    }

    public static void main(String[] args) throws Throwable {
        VarHandles o = new VarHandles();
        VarHandle left = field("left");
        VarHandle right = field("right");
        VarHandle wide = field("wide");
        VarHandle real = field("real");
        VarHandle text = field("text");
        VarHandle shared = field("shared");

        wide.setRelease(o, 1L << 40);
        show("long", (long) wide.getAcquire(o), (long) wide.getAndBitwiseOr(o, 3L), wide.compareAndSet(o, 0L, 1L),
                (long) wide.compareAndExchange(o, (1L << 40) + 3, -1L), (Object) wide.getOpaque(o));
        show("doubles compare by bits", real.compareAndSet(o, -0.0, 1.0), (double) real.getAndAdd(o, 0.5), o.real);
        show("references compare by identity", (String) text.getAndSet(o, "a"),
                text.compareAndSet(o, new String("a"), "b"),
                text.compareAndSet(o, "a", "c"), (String) text.getVolatile(o));
        show("as a method handle", wide.toMethodHandle(VarHandle.AccessMode.GET).invoke(o));
        fails("final", () -> field("fixed").set(o, 2));
        fails("unsupported mode", () -> text.getAndAdd(o, "x"));
        fails("wrong type", () -> wide.set(o, "x"));
        fails("null", () -> wide.set((VarHandles) null, 1L));
        fails("inexact", () -> wide.withInvokeExactBehavior().set(o, 1));

        VarHandle objects = MethodHandles.arrayElementVarHandle(Object[].class);
        Object[] strings = new String[1];
        show("element", objects.compareAndSet(strings, 0, null, "s"), strings);
        fails("element type", () -> objects.setVolatile(strings, 0, (Object) 1));
        fails("element index", () -> objects.setVolatile(strings, 1, "s"));

        byte[] bytes = new byte[12];
        MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN).set(bytes, 3, 0x0102030405060708L);
        show("view", bytes,
                (int) MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN).get(bytes, 5));
        VarHandle buffered = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
        ByteBuffer direct = ByteBuffer.allocateDirect(8);
        show("direct view", buffered.compareAndSet(direct, 4, 0, 258), direct.get(6));
        fails("misaligned", () -> buffered.compareAndSet(direct, 1, 0, 1));

        Threads.race(3, () -> {
            for (int i = 0; i < 3000; i++) {
                left.getAndAdd(o, (byte) 1);
                right.getAndAdd(o, (byte) 3);
                int seen;
                do {
                    seen = (int) shared.getVolatile();
                } while (!shared.weakCompareAndSet(seen, seen + 1));
                VarHandle.fullFence();
            }
        });
        show("contended", o.left, o.right, VarHandles.shared);
    }
}
