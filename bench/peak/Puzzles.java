/** Numeric: integer arithmetic, primitive arrays and recursion, in a sieve, an edit distance and N queens. */
public class Puzzles {
    static int primesBelow(int limit) {
        boolean[] composite = new boolean[limit];
        int count = 0;
        for (int n = 2; n < limit; n++) {
            if (!composite[n]) {
                count++;
                for (int multiple = 2 * n; multiple < limit; multiple += n) {
                    composite[multiple] = true;
                }
            }
        }
        return count;
    }

    static int editDistance(int[] a, int[] b) {
        int[] row = new int[b.length + 1];
        for (int j = 0; j < row.length; j++) {
            row[j] = j;
        }
        for (int i = 1; i <= a.length; i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j <= b.length; j++) {
                int replaced = diagonal + (a[i - 1] == b[j - 1] ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[b.length];
    }

    static int queens(int all, int columns, int rising, int falling) {
        if (columns == all) {
            return 1;
        }
        int solutions = 0;
        for (int free = all & ~(columns | rising | falling); free != 0; free &= free - 1) {
            int queen = free & -free;
            solutions += queens(all, columns | queen, (rising | queen) << 1, (falling | queen) >> 1);
        }
        return solutions;
    }

    static int[] digits(int seed) {
        int[] digits = new int[1500];
        for (int i = 0; i < digits.length; i++) {
            seed = seed * 1103515245 + 12345;
            digits[i] = (seed >>> 16) % 10;
        }
        return digits;
    }

    public static void main(String[] args) {
        long total = 0;
        for (int round = Integer.parseInt(args[0]); round > 0; round--) {
            total += primesBelow(1_000_000 + round) + editDistance(digits(round), digits(-round));
            total += queens((1 << 11 + round % 2) - 1, 0, 0, 0);
        }
        System.out.println(total);
    }
}
