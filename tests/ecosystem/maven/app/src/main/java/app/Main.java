package app;

public class Main {
    public static void main(String[] args) {
        System.out.println(words.Words.count(args));
    }
}
