import static support.Out.show;

import java.io.Serializable;

/** Creating, loading, storing and cloning arrays of every type, and each exception on the way. */
public class ArrayAccess {
    static Object faulty(int which, int n) {
        int[] none = null;
        Object[] strings = new String[2];
        Object[] rows = new int[1][];
        return switch (which) {
            case 0 -> (new boolean[2])[n];
            case 1 -> (new byte[2])[n] = 1;
            case 2 -> (int) (new char[2])[n];
            case 3 -> (new short[2])[n] = 1;
            case 4 -> (new int[2])[n];
            case 5 -> (new long[2])[n] = 1;
            case 6 -> (new float[2])[n];
            case 7 -> (new double[2])[n] = 1;
            case 8 -> strings[n];
            case 9 -> strings[n] = Integer.valueOf(1);
            case 10 -> strings[n] = null;
            case 11 -> rows[n] = new long[0];
            case 12 -> none[n];
            case 13 -> none.length;
            case 14 -> new int[Math.min(n, 3)];
            case 15 -> new String[Math.min(n, 3)];
            case 16 -> new int[0][Math.min(n, 3)];
            default -> new long[Math.min(n, 3)][2][];
        };
    }

    public static void main(String[] args) {
        show("zeroed", new boolean[1], new byte[1], (int) (new char[1])[0], new short[1], new int[1], new long[1],
                new float[1], new double[1], new Object[1]);
        byte[] bytes = {-128, -1, 127};
        char[] chars = {0x8000, 0xFFFF};
        short[] shorts = {-32768, -1};
        long[] longs = {Long.MIN_VALUE, 5};
        double[] doubles = {-0.0, 1};
        show("extension", bytes[0] + bytes[1], chars[0] + chars[1], shorts[0] + shorts[1]);
        show("compound", bytes[2]++, (int) ++chars[1], shorts[0]--, longs[0]--, doubles[1] /= 4);
        show("after", bytes, shorts, longs, doubles);

        int[][][] cube = new int[2][3][2];
        cube[1][2][1] = 9;
        show("dimensions", cube, cube[0] != cube[1], new String[2][0][5], new byte[1][2][][]);
        int[][][] copy = cube.clone();
        show("clone", copy != cube, copy[1] == cube[1], copy.getClass(), bytes.clone(), longs.clone(),
                new int[0].clone());

        Object array = cube;
        show("types", array instanceof Object[][], array instanceof Cloneable[], array instanceof Serializable,
                array instanceof Object[][][], array instanceof long[][][], cube.getClass().getSuperclass());
        show("object methods", cube.equals(copy), cube.hashCode() == System.identityHashCode(cube));

        int[] order = {0, 0, 0};
        int i = 0;
        order[i++] = order[i++] = i++ + 5;
        show("evaluation order", order, i);

        for (int which = 0; which < 18; which++) {
            for (int n : new int[] {0, 2, -1, Integer.MAX_VALUE, Integer.MIN_VALUE}) {
                try {
                    show("access", which, n, faulty(which, n));
                } catch (NullPointerException e) {
                    show("access", which, n, e.getClass());
                } catch (RuntimeException e) {
                    show("access", which, n, e);
                }
            }
        }
    }
}
