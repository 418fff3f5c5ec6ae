package shop;

public final class Prices {
    public int of(String item) {
        return item.isEmpty() ? 0 : item.length();
    }

    public static int tax(int amount) {
        return amount / 5;
    }
}
