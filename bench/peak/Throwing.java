/** Exceptions: with stack traces through several frames, and without as control flow. */
public class Throwing {
    static final class Backtrack extends Exception {
        private static final long serialVersionUID = 1;

        Backtrack() {
            super(null, null, false, false);
        }
    }

    static int cleanups;

    static int parse(String text, int depth) {
        try {
            return depth == 0 ? Integer.parseInt(text) : parse(text, depth - 1);
        } finally {
            cleanups++;
        }
    }

    /** Finds how many of the coins, taken greedily with backtracking, make up an amount. */
    static int change(int[] coins, int from, int amount) throws Backtrack {
        if (amount == 0) {
            return 0;
        }
        if (amount < 0 || from == coins.length) {
            throw new Backtrack();
        }
        try {
            return 1 + change(coins, from, amount - coins[from]);
        } catch (Backtrack e) {
            return change(coins, from + 1, amount);
        }
    }

    public static void main(String[] args) {
        String[] inputs = {"12", "x", "-7", "99999999999", "345"};
        int[] coins = {23, 13, 7};
        long total = 0;
        for (int round = Integer.parseInt(args[0]); round > 0; round--) {
            try {
                total += parse(inputs[round % inputs.length], round % 8);
                total += change(coins, 0, round % 40);
            } catch (NumberFormatException e) {
                total += e.getMessage().length();
            } catch (Backtrack e) {
                total--;
            }
        }
        System.out.println(total + " " + cleanups);
    }
}
