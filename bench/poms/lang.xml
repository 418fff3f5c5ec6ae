<!-- Sources that javac and ecj are not warmed with. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>siphon</groupId>
  <artifactId>lang</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.commons</groupId>
      <artifactId>commons-lang3</artifactId>
      <version>3.14.0</version>
      <classifier>sources</classifier>
    </dependency>
  </dependencies>
  <build>
    <defaultGoal>org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies</defaultGoal>
  </build>
</project>
