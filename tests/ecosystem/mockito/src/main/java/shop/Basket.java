package shop;

import java.util.List;

public record Basket(List<String> items) {
    public int total(Prices prices) {
        int sum = items.stream().mapToInt(prices::of).sum();
        if (sum < 0) {
            throw new IllegalStateException("negative");
        }
        return sum + Prices.tax(sum);
    }

    public int total() {
        return total(new Prices());
    }
}
