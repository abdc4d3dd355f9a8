package io.cdcwriter.internal.writer;

import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.dryrun.BadRowSearch;
import io.cdcwriter.internal.dryrun.BadRowSearch.Rejection;
import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.internal.dryrun.SparseDefaults;
import io.cdcwriter.internal.encode.DerivedRow;
import io.cdcwriter.internal.encode.Grouping;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.encode.Winners;
import io.cdcwriter.internal.insert.Insert;
import io.cdcwriter.internal.insert.InsertPolicy;
import io.cdcwriter.internal.resolve.PatchMemory;
import io.cdcwriter.internal.resolve.PatchOrder;
import io.cdcwriter.internal.resolve.ReadBack;
import io.cdcwriter.internal.resolve.Resolver;
import io.cdcwriter.internal.resolve.StoredRows;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Encodes a batch again and again, until a pass finds no more bad rows. Stores nothing. */
final class BatchEncoder {
  private static final int FEW_INSERTS = 4;

  private final Services services;
  private final DryRun dryRun;
  private final InsertPolicy policy;
  private final Batch batch;
  private final RowEncoder encoder;
  private final Binding binding;
  private final ChangeRange range;
  private final BadRows badRows;
  private final boolean ahead;
  private final Consumer<Event> report;
  private final InsertSplitter splitter;
  private final List<Insert> inserts = new ArrayList<>();
  private @Nullable Resolver resolver;
  private @Nullable PatchOrder order;
  private Map<Integer, String> refused = Map.of();
  private long superseded;
  private long changedValues;
  private int searchedThrough = Integer.MAX_VALUE;
  private OptionalInt cut = OptionalInt.empty();

  /** One that works ahead of the batch's turn gives up at the first bad row. */
  BatchEncoder(
      Services services,
      SchemaCheck.Table table,
      Batch batch,
      RowEncoder encoder,
      BadRows badRows,
      boolean ahead,
      Consumer<Event> report) {
    this.services = services;
    this.batch = batch;
    this.encoder = encoder;
    this.badRows = badRows;
    this.ahead = ahead;
    this.report = report;
    dryRun = table.dryRun();
    policy = table.policy();
    binding = encoder.binding();
    range = encoder.range();
    splitter = new InsertSplitter(encoder, policy, dryRun);
  }

  /**
   * Returns nothing if the bad rows that were found rule out sending the rest.
   *
   * @param truncated how many changes were left out for a truncate
   * @param mayCut whether a long search for bad rows may end at a {@link #cut()}
   */
  Optional<Event.Encoded> run(List<String> fields, int truncated, boolean mayCut) {
    if (badRows.hasSink() || ReadBack.carriesValues(range.buffer())) {
      badRows.memory().follow(binding.schema());
    }
    if (ReadBack.mayApply(binding, range)) {

      PatchMemory memory = badRows.memory().of(binding.schema());
      long share = services.budget().share();
      resolver =
          new Resolver(encoder, services.server(), this::evaluate, memory, batch.builtOn(), share);
    }
    while (badRows.tolerates(range)) {
      int bad = range.bad().size();
      encode();
      if (range.bad().size() == bad && passesDryRun()) {
        // Only now: a patch may lack its row just because a bad change had removed it.
        refused.forEach(range::refuse);
        return badRows.tolerates(range) ? Optional.of(result(fields, truncated)) : Optional.empty();
      }
      inserts.forEach(insert -> insert.block().release());
      inserts.clear();
      encoder.forgetFilled();
      if (ahead) {
        break;
      }
      if (mayCut && searchedThrough < range.to() - 1 && badRows.tolerates(range)) {
        cut = OptionalInt.of(searchedThrough + 1);
        report.accept(new Event.Rejected(Map.copyOf(range.bad())));
        break;
      }
    }
    return Optional.empty();
  }

  /** Returns where a long search has paused, so that the rows before that can be stored first. */
  OptionalInt cut() {
    return cut;
  }

  private Event.Encoded result(List<String> fields, int truncated) {
    List<String> columns =
        inserts.stream().flatMap(insert -> insert.columns().stream()).distinct().toList();
    StoredRows builtOn =
        resolver != null && ReadBack.carriesValues(range.buffer()) ? resolver.stored() : null;
    Impact.Usage usage = new Impact.Usage(fields, columns, trial(encoder, inserts));
    return new Event.Encoded(
        new Encoding(
            range,
            policy,
            usage,
            builtOn,
            superseded + truncated,
            changedValues,
            splitter,
            badRows.memory().afterStoring(encoder, order)),
        List.copyOf(inserts));
  }

  /** It outlives the inserts, so it holds no block, and no tombstone, whose casts do no harm. */
  private static Function<DryRun, Optional<String>> trial(
      RowEncoder encoder, List<Insert> inserts) {
    List<Rows> sent = inserts.stream().map(insert -> insert.rows().withoutTombstones()).toList();
    return dryRun ->
        sent.stream().flatMap(rows -> dryRun.changedByCast(encoder, rows).stream()).findFirst();
  }

  /**
   * Encodes each change's own row, but for those that are resolved or that a newer one replaces.
   */
  private void encode() {
    Rows own = resolver == null ? Rows.of(range) : resolver.others();
    Optional<BitSet> search = Winners.superseded(binding, own, services.pool());
    BitSet losers = search.orElseGet(BitSet::new);
    int lost = losers.cardinality();
    superseded = lost;
    // Checked all the same, so that whether a row is bad does not depend on its batch.
    changedValues = lost == 0 ? 0 : encoder.check(own.where(losers::get, lost));
    Rows winners = lost == 0 ? own : own.where(row -> !losers.get(row), own.size() - lost);
    if (resolver == null) {
      encode(winners, search.isPresent());
    } else {
      Resolver.Resolution resolution = resolver.resolve();
      refused = resolution.refused();
      order = resolution.order();
      superseded += resolution.superseded();
      Rows rows = resolution.among(winners);
      // The server takes longer to look for replaced rows than to store them, unless most are.
      encode(rows, search.isPresent() && resolution.replaced() <= rows.size() / 2);
    }
    for (Insert insert : inserts) {
      insert.block().columns().forEach(column -> changedValues += column.data().changedValues());
    }
    if (resolver != null && (changedValues > 0 || resolver.changesValues())) {
      // Counted on the changes, since several rows may repeat one value.
      changedValues = encoder.check(Rows.of(range));
    }
  }

  private void encode(Rows rows, boolean keysSeldomRepeat) {
    if (rows.size() > 0) {
      List<Rows> groups = Grouping.of(encoder, rows, this::evaluate);
      // A batch that is written again on the rows that it first read cannot be split.
      if (groups.size() > FEW_INSERTS && batch.builtOn() == null) {
        new SparseDefaults(dryRun, encoder, rows).fill();
        groups = Grouping.of(encoder, rows, this::evaluate);
      }
      for (Rows group : groups) {
        inserts.add(new Insert(group, encoder.encode(group), keysSeldomRepeat));
      }
    }
  }

  private List<@Nullable Object> evaluate(List<Column> literals) {
    String values =
        literals.stream()
            .map(column -> Sql.cast(column.expression(), column.type().text()))
            .collect(Collectors.joining(", "));
    Statement query = Statement.of("defaults", "SELECT " + values).with(DryRun.SETTINGS);
    return services.server().select(query).get(0).values();
  }

  /** Also splits the inserts that it finds to touch too many partitions. */
  private boolean passesDryRun() {
    // Rows that land before a bad one would be doubled, or be half of a move.
    boolean mustNotLandHalfway = policy.duplicatesMatter() || resolver != null;
    boolean mayLandHalfway = inserts.size() > 1 || policy.failsLate();
    if (!(policy.needsDryRun()
            || batch.history().suspect()
            || (mayLandHalfway && mustNotLandHalfway)
            || inserts.stream().anyMatch(insert -> dryRun.checksCasts(insert.columns())))
        || dryRun.knownObstacle().isPresent()) {
      return true;
    }
    List<Long> partitions = new ArrayList<>();
    List<Rejection> rejections = new ArrayList<>();
    searchedThrough = Integer.MAX_VALUE;
    for (Insert insert : inserts) {
      DryRun.Outcome outcome = dryRun.run(insert.block());
      partitions.add(outcome.partitions());
      if (outcome.rejection() != null) {
        if (ahead) {
          return false;
        }
        rejections.addAll(search(insert, outcome.rejection()));
      }
    }
    blame(rejections);
    for (int i = inserts.size() - 1; i >= 0 && rejections.isEmpty(); i--) {
      inserts.addAll(i, splitter.fit(inserts.remove(i), partitions.get(i)));
    }
    return rejections.isEmpty();
  }

  private List<Rejection> search(Insert failing, ServerFault failure) {
    Optional<ServerFault> tableFault = dryRun.obstacle();
    if (tableFault.isPresent()) {
      throw new Stop("it fails even on no rows: " + tableFault.get().getMessage(), failure);
    }
    List<Rejection> found = new ArrayList<>();
    try {
      List<NativeBlock> others =
          inserts.stream()
              .filter(insert -> !insert.id().equals(failing.id()))
              .map(Insert::block)
              .toList();
      BadRowSearch search = new BadRowSearch(dryRun, encoder, failing.rows(), found);
      searchedThrough = Math.min(searchedThrough, search.run(others, badRows.searchLimit()));
    } catch (ServerFault fault) {
      // A long search would otherwise never get past a server that often turns queries away.
      if (resolver == null) {
        blame(found);
      }
      report.accept(new Event.Rejected(Map.copyOf(range.bad())));
      throw fault;
    }
    if (found.isEmpty()) {
      // No row fails alone, so smaller batches will pass.
      throw new RowEncoder.TooLarge();
    }
    return found;
  }

  /** A row that took its values from a rejected one may be sound without it, so it waits a pass. */
  private void blame(List<Rejection> rejections) {
    Set<Object> tainted = new HashSet<>();
    rejections.sort(Comparator.comparingInt(Rejection::change));
    for (Rejection rejection : rejections) {
      DerivedRow derived = rejection.derived();
      if (rejection.change() > searchedThrough || !tainted.add(rejection.lineage())) {
        continue;
      }
      if (resolver != null
          && derived != null
          && derived.kind() == DerivedRow.Kind.OPTIONAL_TOMBSTONE) {
        resolver.tombstoneRejected(rejection.change());
      } else {
        range.refuse(rejection.change(), rejection.reason());
      }
    }
  }
}
