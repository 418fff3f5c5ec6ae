package app;

public class Main {
    public static void main(String[] args) {
        System.out.println("counted " + words.Words.count(args[0]));
    }
}
