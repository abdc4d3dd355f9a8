package io.cdcwriter.testkit;

import java.io.IOException;
import java.util.function.UnaryOperator;

/** What the proxy does with a request. It runs on the thread of the client's connection. */
@FunctionalInterface
public interface Fault {
  /**
   * Handles the request.
   *
   * @throws IOException which closes the client's connection
   */
  void apply(Exchange exchange) throws IOException;

  /** Passes the request and its reply on. */
  static Fault none() {
    return exchange -> exchange.reply(exchange.forward());
  }

  /** The server commits; then the connection closes with no reply. */
  static Fault lostReply() {
    return Exchange::forward;
  }

  /** The connection is reset, and the server sees nothing. */
  static Fault reset() {
    return Exchange::reset;
  }

  /** The server commits; then the connection is reset. */
  static Fault resetAfterCommit() {
    return exchange -> {
      exchange.forward();
      exchange.reset();
    };
  }

  /** The server gets half of the body; then both connections close. */
  static Fault cutBody() {
    return Exchange::forwardCut;
  }

  /** The server commits; the client gets half of the reply's body, or no reply if it has none. */
  static Fault cutReply() {
    return exchange -> exchange.replyCut(exchange.forward());
  }

  /** Reads no more than the body's first 64 KiB and never answers, until the proxy is closed. */
  static Fault stopReading() {
    return Exchange::stall;
  }

  /** The server commits; then the connection stays open and silent until the proxy is closed. */
  static Fault silenceAfterCommit() {
    return exchange -> {
      exchange.forward();
      exchange.stall();
    };
  }

  /** Gives this reply, such as {@code Reply.page(503)}, and the server sees nothing. */
  static Fault beforeCommit(Reply reply) {
    return exchange -> exchange.reply(reply);
  }

  /** The server commits, and the client gets this reply, such as {@code Reply.error(319, "…")}. */
  static Fault afterCommit(Reply reply) {
    return rewriteReply(real -> reply);
  }

  /** A 200 from something that is not ClickHouse, which sees nothing. */
  static Fault notClickHouse() {
    return beforeCommit(Reply.page(200));
  }

  /** Runs the action, then passes the request on. */
  static Fault runBefore(Runnable action) {
    return exchange -> {
      action.run();
      exchange.reply(exchange.forward());
    };
  }

  /**
   * Runs the action while the server works on the request. An uncompressed insert of any size has
   * then started and is waiting for its last byte, so the action must not wait for it to end.
   */
  static Fault runDuring(Runnable action) {
    return exchange -> exchange.reply(exchange.forwardAround(action));
  }

  /** Runs the action after the server has answered and before the client hears of it. */
  static Fault runAfter(Runnable action) {
    return rewriteReply(
        reply -> {
          action.run();
          return reply;
        });
  }

  static Fault rewriteRequest(UnaryOperator<Request> rewrite) {
    return exchange -> exchange.reply(exchange.forward(rewrite.apply(exchange.request())));
  }

  static Fault rewriteReply(UnaryOperator<Reply> rewrite) {
    return exchange -> exchange.reply(rewrite.apply(exchange.forward()));
  }
}
