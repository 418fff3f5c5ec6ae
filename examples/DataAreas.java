/**
 * One line that touches three runtime data areas. Prints 10.
 *
 * <p>{@code x} and {@code y} live in an object on the heap, {@code c} is a class variable in the method area, and
 * {@code result} is slot 1 of a frame on the thread's stack, after {@code this} in slot 0.
 */
public class DataAreas {
    static int c = 5;

    int x;
    int y;

    DataAreas(int x, int y) {
        this.x = x;
        this.y = y;
    }

    int calculate() {
        int result = (x + y) * c;
        return result;
    }

    public static void main(String[] args) {
        System.out.println(new DataAreas(1, 1).calculate());
    }
}
