import java.util.Random;

/** Numeric: nested loops over two-dimensional arrays, in a product and a stencil. */
public class Matrices {
    static final int SIZE = 200;

    static double[][] multiply(double[][] a, double[][] b) {
        double[][] product = new double[SIZE][SIZE];
        for (int i = 0; i < SIZE; i++) {
            for (int j = 0; j < SIZE; j++) {
                double sum = 0;
                for (int k = 0; k < SIZE; k++) {
                    sum += a[i][k] * b[k][j];
                }
                product[i][j] = sum / (SIZE / 2);
            }
        }
        return product;
    }

    static void relax(double[][] grid) {
        for (int i = 1; i < grid.length - 1; i++) {
            double[] row = grid[i];
            for (int j = 1; j < row.length - 1; j++) {
                row[j] = 0.25 * (grid[i - 1][j] + grid[i + 1][j] + row[j - 1] + row[j + 1]);
            }
        }
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        double[][] a = new double[SIZE][];
        for (int i = 0; i < SIZE; i++) {
            a[i] = random.doubles(SIZE).toArray();
        }
        double[][] b = a;
        for (int round = Integer.parseInt(args[0]); round > 0; round--) {
            b = multiply(a, b);
            for (int sweep = 0; sweep < 10; sweep++) {
                relax(b);
            }
        }
        System.out.println(b[SIZE / 2][SIZE / 3]);
    }
}
