/** Each call takes a frame until the stack is full. Prints "overflowed". */
public class Overflow {
    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    public static void main(String[] args) {
        try {
            descend(0);
        } catch (StackOverflowError e) {
            System.out.println("overflowed");
        }
    }
}
