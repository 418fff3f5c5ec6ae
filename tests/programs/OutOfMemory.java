// options: -Xmx24m -XX:MaxDirectMemorySize=4m
// counters: default/full_collections
import static support.Out.explains;
import static support.Out.fails;
import static support.Out.show;

import java.lang.ref.SoftReference;
import java.nio.ByteBuffer;
import support.Gc;
import support.Threads;

/** {@code -Xmx} bounds the heap with an error that a program can catch and recover from. */
public class OutOfMemory {
    static Object[] chain;

    /** Fills the heap with arrays of one size, drops them, and returns how many bytes fitted. */
    static long fill(int size) {
        long bytes = 0;
        try {
            while (true) {
                chain = new Object[] {chain, new byte[size]};
                bytes += size;
            }
        } catch (OutOfMemoryError e) {
            chain = null;
            return bytes;
        }
    }

    public static void main(String[] args) throws Exception {
        long limit = 24 << 20;
        show("maximum", Runtime.getRuntime().maxMemory() <= limit);
        explains("larger than the heap", () -> Gc.sink = new byte[100 << 20]);
        fails("larger than any heap", () -> Gc.sink = new long[Integer.MAX_VALUE]);
        fails("in parts", () -> Gc.sink = new long[1000][10_000]);

        SoftReference<byte[]> soft = new SoftReference<>(new byte[4 << 20]);
        for (int size : new int[] {4000, 100_000, 3 << 20, 4000}) {
            long fitted = fill(size);
            show("filled", size, fitted > limit / 3, fitted < limit);
        }
        show("soft references went first", soft.get() == null);
        Threads.start("other", () -> show("other thread", fill(20_000) > limit / 3)).join();

        for (int i = 0; i < 100; i++) {
            Gc.sink = new byte[2 << 20];
        }
        show("garbage is no burden", Gc.sink != null);

        fails("direct memory", () -> ByteBuffer.allocateDirect(5 << 20));
        for (int i = 0; i < 12; i++) {
            ByteBuffer.allocateDirect(1 << 20).put((byte) 1);
        }
        show("dead direct buffers are freed");
    }
}
