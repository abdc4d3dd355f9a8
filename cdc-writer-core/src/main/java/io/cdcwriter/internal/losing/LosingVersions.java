package io.cdcwriter.internal.losing;

import io.cdcwriter.CdcException;
import io.cdcwriter.Finding;
import io.cdcwriter.Version;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.context.TableEvents;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.transport.ErrorRules.Action;
import io.cdcwriter.internal.transport.ServerFault;
import java.util.Optional;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Tells the user if a table's changes lose to stored versions and are no replay. Nothing here stops
 * a table: what cannot be read goes unchecked. One command calls it at a time.
 */
public final class LosingVersions {
  private static final String FIX =
      """
      -- Changes below the stored versions do not show, unless a replay goes on to send those again.
      -- If the source's positions were reset, raise all its versions above the stored ones and send
      -- the changes again, or load a new table. If another writer filled this table, inspect says how
      -- to take it over.\
      """;

  private final Services services;
  private final TableEvents events;
  private final Background background;
  private volatile @Nullable StreamWatch watch;
  private String watched = "";
  private volatile boolean givenUp;

  public LosingVersions(Services services, TableEvents events, Background background) {
    this.services = services;
    this.events = events;
    this.background = background;
  }

  /** Comes before a batch is stored, and before any of its changes is skipped as superseded. */
  public void sending(RowEncoder batch, @Nullable Version truncateVersion) {
    Rank truncate = truncateVersion == null ? null : Rank.of(truncateVersion);
    attempt(
        () ->
            BatchVersions.of(batch, services.pool())
                .ifPresent(versions -> watch(versions.schema()).sending(versions, truncate)));
  }

  public void truncating(Schema schema, Version version) {
    if (schema.versionColumn().isPresent()) {
      attempt(() -> watch(schema).truncating(schema, Rank.of(version)));
    }
  }

  /** Comes after a batch is stored. */
  public void delivered() {
    attempt(() -> Optional.ofNullable(watch).ifPresent(StreamWatch::delivered));
  }

  /** Comes when the writer has closed. */
  public void ended() {
    Optional.ofNullable(watch).ifPresent(StreamWatch::ended);
  }

  /** Starts afresh when another table has taken the name. */
  private StreamWatch watch(Schema schema) {
    StreamWatch current = watch;
    if (current == null || !watched.equals(schema.identity())) {
      current =
          new StreamWatch(
              services,
              schema,
              current == null ? null : current.highest(),
              task -> background.run(() -> attempt(task)),
              evidence -> events.found(finding(schema, evidence)));
      watch = current;
      watched = schema.identity();
    }
    return current;
  }

  private static Finding finding(Schema schema, String evidence) {
    return new Finding(
        schema.name().toString(),
        Finding.Code.LOSING_VERSIONS,
        Finding.Severity.WARNING,
        evidence,
        FIX);
  }

  private void attempt(Runnable work) {
    try {
      if (!givenUp) {
        work.run();
      }
    } catch (ServerFault fault) {
      if (fault.action() == Action.STOP) {
        giveUp(String.valueOf(fault.getMessage()));
      }
    } catch (CdcException | IllegalStateException | RejectedExecutionException e) {
      // The writer is closing.
    } catch (RuntimeException e) {
      // Its message may quote a value.
      giveUp(e.getClass().getName());
    }
  }

  private void giveUp(String reason) {
    givenUp = true;
    events.warn("{}: changes that lose to stored versions will go unnoticed: {}", reason);
  }
}
