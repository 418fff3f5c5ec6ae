// options: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
// also: compile-gc
import static support.Out.fails;
import static support.Out.show;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import jdk.internal.misc.Unsafe;
import support.Hot;

/** Copies and scans that a compiler expands in place: short, overlapping, and to and from native memory. */
public class JitCopies {
    static final Unsafe U = Unsafe.getUnsafe();
    static final long BASE = U.arrayBaseOffset(byte[].class);

    static byte[] counting(int start) {
        byte[] bytes = new byte[48];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) (start + i & 127);
        }
        return bytes;
    }

    static int constantLengths(byte[] bytes, int from, int to, int which) {
        switch (which) {
            case 0 -> System.arraycopy(bytes, from, bytes, to, 0);
            case 1 -> System.arraycopy(bytes, from, bytes, to, 1);
            case 2 -> System.arraycopy(bytes, from, bytes, to, 2);
            case 3 -> System.arraycopy(bytes, from, bytes, to, 3);
            case 4 -> System.arraycopy(bytes, from, bytes, to, 4);
            case 5 -> System.arraycopy(bytes, from, bytes, to, 7);
            case 6 -> System.arraycopy(bytes, from, bytes, to, 8);
            case 7 -> System.arraycopy(bytes, from, bytes, to, 9);
            case 8 -> System.arraycopy(bytes, from, bytes, to, 16);
            default -> System.arraycopy(bytes, from, bytes, to, 17);
        }
        return Arrays.hashCode(bytes);
    }

    /** Both arrays are new, so what they hold is known before the copy and must be forgotten by it. */
    static long widerElements(int i) {
        int[] ints = {i, i + 1, i + 2, i + 3};
        char[] chars = {(char) i, (char) -i, 'c'};
        char[] copy = new char[4];
        System.arraycopy(ints, 0, ints, 1, 3);
        System.arraycopy(chars, 0, copy, 1, 3);
        return ints[1] + 31L * ints[3] + copy[0] + 7 * copy[2] + copy[3];
    }

    static int throughNativeMemory(long address, int i) {
        byte[] bytes = counting(i);
        int length = i % 40;
        bytes[3] = 99;
        U.copyMemory(bytes, BASE, null, address, length);
        U.copyMemory(null, address, bytes, BASE + 3, length);
        return bytes[3] + Arrays.hashCode(bytes);
    }

    static int decode(int i) {
        byte[] bytes = Arrays.copyOf(counting(i), 80);
        bytes[i % 79] = (byte) 0xc3;
        bytes[i % 79 + 1] = (byte) 0xa9;
        return new String(bytes, i % 3, i % 77, StandardCharsets.UTF_8).hashCode();
    }

    public static void main(String[] args) {
        Hot.run("constant lengths", i -> constantLengths(counting(i), i % 7, i % 11, i % 10));
        show("nothing from the very end", constantLengths(counting(0), 48, 48, 0));
        fails("nothing from beyond it", () -> constantLengths(counting(0), 49, 0, 0));
        fails("past the end", () -> constantLengths(counting(0), 0, 40, 7));
        fails("before the start", () -> constantLengths(counting(0), -1, 0, 4));
        Hot.run("wider elements", JitCopies::widerElements);
        long address = U.allocateMemory(40);
        Hot.run("native memory", i -> throughNativeMemory(address, i));
        U.freeMemory(address);
        Hot.run("decoding", JitCopies::decode);
    }
}
