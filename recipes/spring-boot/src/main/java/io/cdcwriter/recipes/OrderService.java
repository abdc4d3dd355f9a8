package io.cdcwriter.recipes;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import java.util.concurrent.CountDownLatch;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.EventListener;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.kafka.listener.CommonContainerStoppingErrorHandler;
import org.springframework.kafka.listener.CommonErrorHandler;

/** Copies a topic into a table. Its settings are in application.properties. */
@SpringBootApplication
public class OrderService {
  private final CountDownLatch stopped = new CountDownLatch(1);

  public static void main(String[] args) throws InterruptedException {
    SpringApplication.run(OrderService.class, args).getBean(OrderService.class).stopped.await();
    System.exit(1); // After a signal, the JVM is already ending and keeps that exit code.
  }

  /** Without its listener, the service would end as if all were well. */
  @EventListener(ConsumerStoppedEvent.class)
  void onListenerStopped() {
    stopped.countDown();
  }

  @Bean(destroyMethod = "close")
  CdcWriter cdcWriter(
      @Value("${clickhouse.url}") String url,
      @Value("${clickhouse.user}") String user,
      @Value("${clickhouse.password}") String password) {
    return ClickHouseCdc.builder().url(url).credentials(user, password).build();
  }

  /** Spring's default handler skips records that keep failing, and commits their offsets. */
  @Bean
  CommonErrorHandler errorHandler() {
    return new CommonContainerStoppingErrorHandler();
  }
}
