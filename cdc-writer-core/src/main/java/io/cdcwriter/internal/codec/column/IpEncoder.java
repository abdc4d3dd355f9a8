package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Numbers;
import io.cdcwriter.internal.codec.Utf8;
import io.cdcwriter.internal.codec.text.IpText;
import io.cdcwriter.internal.codec.type.StorageType;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** IPv4 and IPv6. Each takes the other's addresses in their mapped form, {@code ::ffff:a.b.c.d}. */
final class IpEncoder extends FixedWidthEncoder {
  private static final byte[] MAPPED_PREFIX = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -1, -1};

  IpEncoder(StorageType.Ip shape, EncodeContext context, int expectedRows) {
    super(shape, context, expectedRows);
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    if (width == 4 && value instanceof Number number && Numbers.isLong(number)) {
      if (number.longValue() >>> 32 != 0) {
        throw new BadValueException("an IPv4 address is a number from 0 to 4294967295");
      }
      data.putInt(number.intValue());
      return;
    }
    byte[] address = address(value);
    if (width == 16) {
      if (address.length == 4) {
        data.putBytes(MAPPED_PREFIX);
      }
      data.putBytes(address);
    } else if (address.length == 4 || Arrays.equals(address, 0, 12, MAPPED_PREFIX, 0, 12)) {
      data.putInt(ByteBuffer.wrap(address).getInt(address.length - 4));
    } else {
      throw new BadValueException("the address is not an IPv4 one; use the type IPv6");
    }
  }

  private static byte[] address(@Nullable Object value) throws BadValueException {
    if (value instanceof Inet6Address address && address.getScopeId() != 0) {
      throw new BadValueException("the address has a scope, which only a String can keep");
    }
    if (value instanceof InetAddress address) {
      return address.getAddress();
    }
    if (value instanceof CharSequence text) {
      return IpText.parse(text.toString());
    }
    byte[] bytes = Utf8.bytesOf(value);
    if (bytes == null || (bytes.length != 4 && bytes.length != 16)) {
      throw BadValueException.wrongClass(value, "an InetAddress, its text, or its 4 or 16 bytes");
    }
    return bytes;
  }
}
