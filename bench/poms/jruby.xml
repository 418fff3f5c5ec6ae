<!-- JRuby. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>siphon</groupId>
  <artifactId>jruby</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.jruby</groupId>
      <artifactId>jruby-complete</artifactId>
      <version>9.4.12.0</version>
    </dependency>
  </dependencies>
  <build>
    <defaultGoal>org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies</defaultGoal>
  </build>
</project>
