package app;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class ForkTest {
    @Test
    void runsOnTheSameVmAsTheDaemon() {
        assertEquals(System.getProperty("daemon.vm"), System.getProperty("java.vm.name"));
    }
}
