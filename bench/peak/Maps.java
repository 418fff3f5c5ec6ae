import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;

/** Collections: hash and tree maps with boxed and record keys. */
public class Maps {
    record Cell(int row, int column) {}

    public static void main(String[] args) {
        SplittableRandom random = new SplittableRandom(1);
        long total = 0;
        for (int round = Integer.parseInt(args[0]); round > 0; round--) {
            Map<Integer, Integer> counts = new HashMap<>();
            Map<Cell, Long> grid = new HashMap<>();
            for (int i = 0; i < 100_000; i++) {
                counts.merge(random.nextInt(20_000), 1, Integer::sum);
                Cell cell = new Cell(random.nextInt(300), random.nextInt(30));
                if (grid.remove(cell) == null) {
                    grid.put(cell, total + i);
                }
            }
            TreeMap<Integer, Integer> sorted = new TreeMap<>(counts);
            for (int i = 0; i < 20_000; i++) {
                Map.Entry<Integer, Integer> entry = sorted.ceilingEntry(random.nextInt(20_000));
                total += entry == null ? 0 : entry.getValue();
            }
            for (Map.Entry<Cell, Long> entry : grid.entrySet()) {
                total += entry.getKey().row() + entry.getValue() % 7;
            }
        }
        System.out.println(total);
    }
}
