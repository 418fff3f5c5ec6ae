import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Streams: filtering, mapping, flattening and grouping. */
public class Pipelines {
    record Line(int product, int quantity, long cents) {}

    record Order(int customer, List<Line> lines) {}

    public static void main(String[] args) {
        List<Order> orders = IntStream.range(0, 5000)
                .mapToObj(i -> new Order(i * 7 % 200, IntStream.rangeClosed(1, 1 + i % 6)
                        .mapToObj(j -> new Line(i * j % 97, j, 100 + i * 31L % 5000)).toList()))
                .toList();
        long total = 0;
        for (int round = Integer.parseInt(args[0]); round > 0; round--) {
            int threshold = round % 4;
            Map<Integer, Long> revenue = orders.stream()
                    .flatMap(order -> order.lines().stream())
                    .filter(line -> line.quantity() > threshold)
                    .collect(Collectors.groupingBy(Line::product, Collectors.summingLong(Line::cents)));
            total += revenue.values().stream().sorted().skip(10).limit(20).reduce(0L, Long::sum);
            total += orders.stream().filter(order -> order.lines().stream().anyMatch(line -> line.product() < 9))
                    .map(Order::customer).distinct().count();
            total += IntStream.range(0, 10_000).filter(i -> i % 3 == threshold).mapToLong(i -> (long) i * i).sum();
        }
        System.out.println(total);
    }
}
