package io.cdcwriter.internal.codec.text;

import io.cdcwriter.internal.codec.BadValueException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** The text of IP addresses. {@code InetAddress} would look a malformed one up as a host's name. */
public final class IpText {
  /** No leading zeros, since some read those as octal. */
  private static final Pattern IPV4 = Pattern.compile("((0|[1-9]\\d{0,2})\\.){3}(0|[1-9]\\d{0,2})");

  private static final Pattern GROUP = Pattern.compile("\\p{XDigit}{1,4}");
  private static final int MAX_LENGTH = 49;

  private IpText() {}

  /** Returns 4 or 16 bytes. A prefix length that covers the whole address says nothing more. */
  public static byte[] parse(String text) throws BadValueException {
    if (text.length() > MAX_LENGTH) {
      throw malformed();
    }
    if (text.indexOf(':') < 0) {
      return parseIpv4(withoutSuffix(text, "/32"));
    }
    String[] sides = withoutSuffix(text, "/128").split("::", -1);
    byte[] head = groups(sides[0], sides.length == 1);
    byte[] tail = sides.length == 2 ? groups(sides[1], true) : new byte[0];
    if (sides.length > 2
        || (sides.length == 1 ? head.length != 16 : head.length + tail.length > 14)) {
      throw malformed();
    }
    return ByteBuffer.allocate(16).put(head).put(16 - tail.length, tail).array();
  }

  private static String withoutSuffix(String text, String suffix) {
    return text.endsWith(suffix) ? text.substring(0, text.length() - suffix.length()) : text;
  }

  private static byte[] parseIpv4(String text) throws BadValueException {
    if (!IPV4.matcher(text).matches()) {
      throw malformed();
    }
    byte[] address = new byte[4];
    String[] parts = text.split("\\.", -1);
    for (int i = 0; i < 4; i++) {
      int part = Integer.parseInt(parts[i]);
      if (part > 255) {
        throw malformed();
      }
      address[i] = (byte) part;
    }
    return address;
  }

  private static byte[] groups(String text, boolean endsAddress) throws BadValueException {
    String[] groups = text.isEmpty() ? new String[0] : text.split(":", -1);
    ByteBuffer bytes = ByteBuffer.allocate(2 * groups.length + 2);
    for (int i = 0; i < groups.length; i++) {
      if (GROUP.matcher(groups[i]).matches()) {
        bytes.putShort((short) Integer.parseInt(groups[i], 16));
      } else if (endsAddress && i == groups.length - 1) {
        bytes.put(parseIpv4(groups[i]));
      } else {
        throw malformed();
      }
    }
    return Arrays.copyOf(bytes.array(), bytes.position());
  }

  public static String formatIpv4(int address) {
    StringJoiner text = new StringJoiner(".");
    for (int shift = 24; shift >= 0; shift -= 8) {
      text.add(Integer.toString((address >>> shift) & 0xFF));
    }
    return text.toString();
  }

  public static String formatIpv6(byte[] address) {
    StringJoiner text = new StringJoiner(":");
    for (ByteBuffer groups = ByteBuffer.wrap(address); groups.hasRemaining(); ) {
      text.add(Integer.toHexString(groups.getChar()));
    }
    return text.toString();
  }

  private static BadValueException malformed() {
    return new BadValueException(
        "the text is not one IP address; a network, a scope or a host's name needs a String");
  }
}
