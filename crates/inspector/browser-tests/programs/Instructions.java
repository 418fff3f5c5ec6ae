/** Runs an instruction of nearly every form, then fails in a way whose message names a variable. */
public class Instructions {
    long total;

    public static void main(String[] args) {
        long[] longs = new long[2];
        int[][] grid = new int[2][3];
        Instructions self = new Instructions();
        long copy = longs[1] = self.total = 1L << 33;
        int small = grid[1][2] = (int) -copy;
        double half = small / 2.0;
        Object text = "text";
        switch (longs.length) {
            case 1, 2, 3 -> small++;
            default -> small--;
        }
        if (half < 1 && text instanceof String && ((String) text).length() > small && text != self) {
            text = null;
        }
        try {
            text.hashCode();
        } catch (NullPointerException e) {
            System.out.println(e.getMessage());
        }
        System.exit(3);
    }
}
