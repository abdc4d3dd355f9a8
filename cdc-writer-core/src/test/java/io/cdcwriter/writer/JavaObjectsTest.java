package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.TableWriter;
import java.awt.Point;
import java.io.File;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

/** JavaBeans and Optionals, as rows and as values. */
class JavaObjectsTest extends WriterTestBase {
  static class Entity {
    private long id;

    public long getId() {
      return id;
    }

    public void setId(long id) {
      this.id = id;
    }
  }

  public static class Customer extends Entity {
    public int visitCount = 3;
    transient int cachedHash;
    private final boolean isActive = true;
    private final List<String> tags = new ArrayList<>(List.of("a"));
    private String url;

    Customer(long id, String url) {
      setId(id);
      this.url = url;
    }

    public boolean isActive() {
      return isActive;
    }

    public List<String> getTags() {
      return tags;
    }

    public Optional<String> getURL() {
      return Optional.ofNullable(url);
    }

    public int getTagCount() {
      return tags.size();
    }
  }

  static class Account extends Entity {
    private Boolean isActive = true;
    private String mName = "Ada";

    public Boolean getActive() {
      return isActive;
    }

    public void setActive(Boolean active) {
      isActive = active;
    }

    public String getName() {
      return mName;
    }

    public void setName(String name) {
      mName = name;
    }
  }

  /** Its only getter with a setter shows a part of its field. */
  static class Wallet extends Entity {
    private long cents = 150;

    public long getEuros() {
      return cents / 100;
    }

    public void setEuros(long euros) {
      cents = euros * 100;
    }
  }

  static class Styles extends Entity {
    public final String _id = "own";
    public final int price = 10;
    private final String mName = "Ada";
    private final int xCoord = 4;
    private final LocalDate deleted = LocalDate.of(2024, 5, 6);
    private final List<String> mTags = List.of("a");
    private String town = "Oslo";

    public Collection<String> getTags() {
      return Collections.unmodifiableCollection(mTags);
    }

    public int getPrice() {
      return price * 2;
    }

    public Optional<String> getName() {
      return Optional.of(mName);
    }

    public int getXCoord() {
      return xCoord;
    }

    public boolean isDeleted() {
      return deleted.getYear() > 0;
    }

    public String getAddress() {
      return "in " + town;
    }

    public void setAddress(String address) {
      town = address.substring(3);
    }

    public String getCity() {
      return town;
    }

    public void setCity(String city) {
      town = city;
    }
  }

  static class Pojo {
    public long id = 1;
    public List<String> tags = List.of("a");
  }

  static class Money {
    private final BigDecimal amount = new BigDecimal("1.50");

    public BigDecimal getAmount() {
      return amount;
    }
  }

  static class Priced extends Money {
    final String currency = "EUR";
  }

  static class Loop {
    private final Loop next = this;

    public Loop getNext() {
      return next;
    }
  }

  static class Holder extends AtomicReference<String> {
    private static final long serialVersionUID = 1;
    private final int count = 1;

    public int getCount() {
      return count;
    }
  }

  private static final String CUSTOMER =
      "visit_count Int8, is_active Bool, tags Array(String), url Nullable(String), tag_count Int8";

  @Test
  void aBeanIsARowOfEveryKindOfChange() {
    createVersioned("tags Array(String), url Nullable(String) DEFAULT 'default'");
    Entity key = new Entity();
    key.setId(3);
    write(
        writer(),
        Change.upsert(1, new Customer(1, "a")),
        Change.upsert(1, new Customer(2, "b")),
        Change.upsert(1, new Customer(3, "c")),
        Change.patch(2, new Customer(1, null)),
        Change.update(2, new Customer(2, "b"), new Customer(4, "d")),
        Change.delete(2, key));

    assertThat(finalRows("id, url, visitCount, isActive, tagCount, tags[1]"))
        .containsExactly("1 \\N 3 true 1 a", "4 d 3 true 1 a");
  }

  @Test
  void aPropertyNeedNotHaveTheNameOfItsField() {
    createVersioned("active Bool, name String");
    write(writer(), Change.upsert(1, new Account()));

    assertThat(finalRows("active, name")).containsExactly("true Ada");
  }

  @Test
  void everyFieldIsStoredWhateverItsGetterIsCalled() {
    createVersioned("name Nullable(String), tags Array(String)");
    write(writer(), Change.upsert(1, new Styles()));

    assertThat(finalRows("id, _id, price, name, xCoord, deleted, city, address, notEmpty(tags)"))
        .containsExactly("0 own 10 Ada 4 2024-05-06 Oslo in Oslo 1");
  }

  @Test
  void aBeanIsRefusedIfNoGetterReturnsWhatAFieldHolds() {
    createVersioned("s String");
    write(writerWithSink(), upsert(1, "id", 1, "s", new Wallet()));

    assertThat(finalRows("s")).isEmpty();
    assertThat(letters.get(0).reason()).contains("its field cents");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Change.upsert(1, new Wallet()))
        .withMessageContaining("its field cents");
  }

  @Test
  void publicFieldsNeedNoGetters() {
    createVersioned("s String");
    write(writer(), Change.upsert(1, new Pojo()), upsert(1, "id", 2, "s", new Pojo()));

    assertThat(finalRows("id, length(tags) = 1 ? tags[1] : s"))
        .containsExactly("1 a", "2 {\"id\":1,\"tags\":[\"a\"]}");
  }

  @Test
  void aFlagNamedAsItsGetterFillsTheColumnOfItsProperty() {
    record Both(long id, boolean active, boolean isActive) {}
    createVersioned("active Bool, tags Array(String)");
    write(writer(), Change.upsert(1, new Customer(1, "a")));
    assertThat(finalRows("id, active")).containsExactly("1 true");

    write(writer(), Change.upsert(1, new Both(2, false, true)));
    assertThat(finalRows("id, active, isActive")).containsExactly("1 true \\N", "2 false true");
  }

  @Test
  void aBeanIsCopiedWhenItIsWritten() {
    createVersioned("c Tuple(id Int8, " + CUSTOMER + "), json String");
    Customer customer = new Customer(7, "a");
    CdcWriter cdc = writer();
    cdc.table(t()).write(upsert(1, "id", 1, "c", customer, "json", List.of(customer)));
    customer.url = "changed";
    customer.tags.add("changed");
    cdc.flush();

    assertThat(finalRows("c.id, c.url, length(c.tags), c.is_active, json"))
        .containsExactly(
            "7 a 1 true [{\"id\":7,\"visitCount\":3,\"isActive\":true,\"tags\":[\"a\"],\"url\":\"a\",\"tagCount\":1}]");
  }

  @Test
  void anEmptyOptionalIsNullAndNeverADefault() {
    record Row(long id, Optional<String> s, OptionalLong l, OptionalInt i, OptionalDouble d) {}
    createVersioned("s Nullable(String) DEFAULT 'default', strict Int8 DEFAULT 1");
    CdcWriter cdc = writerWithSink();
    TableWriter table = cdc.table(t());
    table.write(upsert(1, "id", 0, "s", "text"));
    table.write(
        Change.upsert(
            1,
            new Row(
                1,
                Optional.empty(),
                OptionalLong.empty(),
                OptionalInt.empty(),
                OptionalDouble.empty())));
    table.write(
        Change.upsert(
            1,
            new Row(
                2,
                Optional.of("x"),
                OptionalLong.of(Long.MAX_VALUE),
                OptionalInt.of(1),
                OptionalDouble.of(0.5))));
    table.rowWriter("id", "s").set(0, OptionalInt.of(3)).set(1, Optional.of("y")).upsert(1);
    write(cdc, upsert(9, "id", 4, "strict", Optional.empty()));

    assertThat(finalRows("id, s, l, i, d"))
        .containsExactly(
            "0 text \\N \\N \\N",
            "1 \\N \\N \\N \\N",
            "2 x 9223372036854775807 1 0.5",
            "3 y \\N \\N \\N");
    assertThat(letterVersions()).containsExactly(9L);
  }

  @Test
  void anObjectWithNoKnownMeaningIsRefused() {
    createVersioned("s String");
    List<Object> unknown =
        List.of(
            new Priced(),
            new Object(),
            Thread.currentThread(),
            new File("f"),
            new Point(1, 2),
            new Holder());
    CdcWriter cdc = writerWithSink();
    for (Object object : unknown) {
      cdc.table(t()).write(upsert(1, "id", 1, "s", Optional.of(object)));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Change.upsert(1, object))
          .withMessageContaining(object.getClass().getName() + " is not a row");
    }
    cdc.flush();

    assertThat(finalRows("id")).isEmpty();
    assertThat(letters.stream().map(DeadLetter::reason))
        .hasSameSizeAs(unknown)
        .allMatch(reason -> reason.contains("does not fit"));
    assertThat(letters.get(0).reason()).contains("its field currency, which has no getter");
  }

  @Test
  void aBeanThatCannotBeReadMattersOnlyIfItIsStored() {
    createVersioned("s String");
    CdcWriter cdc = writerWithSink();
    cdc.table(t(), options -> options.exclude("parent"));
    write(cdc, upsert(1, "id", 1, "parent", new Loop()), upsert(2, "id", 2, "s", new Loop()));

    assertThat(finalRows("id")).containsExactly("1");
    assertThat(letters.get(0).reason()).contains("contains itself");
  }

  @Test
  void aColumnsConverterSaysWhatItsBeansMean() {
    createVersioned("price_text String");
    CdcWriter cdc = writer();
    cdc.table(t(), o -> o.convertWhenBad("price_text", v -> Optional.of(((Money) v).getAmount())));
    write(cdc, upsert(1, "id", 1, "priceText", new Money()));

    assertThat(finalRows("price_text")).containsExactly("1.50");
  }
}
