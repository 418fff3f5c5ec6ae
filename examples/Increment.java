/** Why {@code i = i++} changes nothing: the operand stack keeps the old value. Prints 8, then 9. */
public class Increment {
    static int postfix() {
        int i = 8;
        i = i++; // iload pushes 8, iinc makes the local 9, istore puts the 8 back
        return i;
    }

    static int prefix() {
        int i = 8;
        i = ++i; // iinc makes the local 9, iload pushes 9, istore keeps it
        return i;
    }

    public static void main(String[] args) {
        System.out.println(postfix());
        System.out.println(prefix());
    }
}
