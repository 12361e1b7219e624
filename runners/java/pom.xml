<?xml version="1.0" encoding="UTF-8"?>
<!-- Fetches one release's jars into target/RELEASE: mvn -Dlangchain4j.version=1.24.0 -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>chatcodec</groupId>
  <artifactId>langchain4j-runner</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>dev.langchain4j</groupId>
      <artifactId>langchain4j-core</artifactId>
      <version>${langchain4j.version}</version>
    </dependency>
  </dependencies>

  <build>
    <defaultGoal>dependency:copy-dependencies</defaultGoal>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.6.1</version>
        <configuration>
          <outputDirectory>target/${langchain4j.version}</outputDirectory>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
