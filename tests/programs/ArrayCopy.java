// also: compile-gc
import static support.Out.show;

import java.util.Arrays;
import support.Digest;
import support.Out;

/** {@code System.arraycopy} and its relatives: overlap, element widths, store checks and bad arguments. */
public class ArrayCopy {
    static void copy(String label, Object source, int from, Object target, int to, int length) {
        try {
            System.arraycopy(source, from, target, to, length);
            show(label, target);
        } catch (RuntimeException e) {
            show(label, e.getClass(), target);
        }
    }

    static Digest overlapping(int length) {
        Digest digest = new Digest();
        int size = length + 9;
        byte[] bytes = new byte[size];
        char[] chars = new char[size];
        int[] ints = new int[size];
        double[] doubles = new double[size];
        Integer[] boxes = new Integer[size];
        for (int from = 0; from <= 9; from += 3) {
            for (int to = 0; to <= 9; to++) {
                for (int i = 0; i < size; i++) {
                    doubles[i] = boxes[i] = ints[i] = chars[i] = (char) (bytes[i] = (byte) i);
                }
                System.arraycopy(bytes, from, bytes, to, length);
                System.arraycopy(chars, from, chars, to, length);
                System.arraycopy(ints, from, ints, to, length);
                System.arraycopy(doubles, from, doubles, to, length);
                System.arraycopy(boxes, from, boxes, to, length);
                digest.add(Arrays.hashCode(bytes) + 3L * Arrays.hashCode(chars) + 5L * Arrays.hashCode(ints)
                        + 7L * Arrays.hashCode(doubles) + 11L * Arrays.hashCode(boxes));
            }
        }
        return digest;
    }

    public static void main(String[] args) {
        for (int length : new int[] {0, 1, 2, 3, 4, 7, 8, 15, 16, 17, 32, 33, 100}) {
            show("overlap", length, overlapping(length));
        }
        int[] three = {1, 2, 3};
        copy("empty at the end", three, 3, new int[2], 2, 0);
        copy("empty past the end", three, 4, new int[2], 0, 0);
        copy("negative source", three, -1, new int[2], 0, 1);
        copy("negative target", three, 0, new int[2], -1, 1);
        copy("negative length", three, 0, new int[2], 0, -1);
        copy("target too short", three, 0, new int[2], 0, 3);
        copy("overflowing end", three, 1, new int[2], 1, Integer.MAX_VALUE);
        copy("null source", null, -1, "text", 0, 0);
        copy("null target", three, 0, null, 0, 0);
        copy("not an array", "text", 0, three, 0, 0);
        copy("type before bounds", three, -1, new float[2], 0, 0);
        copy("booleans to bytes", new boolean[1], 0, new byte[1], 0, 1);
        copy("primitives to references", three, 0, new Object[3], 0, 0);
        copy("widening", new String[] {"a"}, 0, new Comparable<?>[1], 0, 1);
        copy("stops at the first misfit", new Object[] {"a", null, 1, "b"}, 0, new String[] {"w", "x", "y", "z"}, 0, 4);
        copy("nulls fit anything", new Integer[1], 0, new String[] {"x"}, 0, 1);
        copy("rows", new Object[] {three, new long[0]}, 0, new int[2][], 0, 2);

        Object[] mixed = {"a", 1};
        show("copyOf", Arrays.copyOf(three, 5), Arrays.copyOfRange(three, 2, 4),
                Arrays.copyOf(mixed, 1, String[].class));
        Out.fails("copyOf a misfit", () -> Arrays.copyOf(mixed, 2, String[].class));
    }
}
