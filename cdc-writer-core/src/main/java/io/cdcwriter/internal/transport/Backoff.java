package io.cdcwriter.internal.transport;

/**
 * A run of failures of one request.
 *
 * @param fault the latest
 * @param blamed how many of them were an endpoint's fault
 * @param since when the first came
 * @param limitedSince when the faults began that pass only for a limited time
 * @param until when the next attempt is due
 */
public record Backoff(
    ServerFault fault, int failures, int blamed, long since, long limitedSince, long until) {}
