package io.cdcwriter.writer;

import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A private certificate authority that lives as long as a test. Its contexts trust only it. */
final class Authority {
  private static final String NAME = "CN=test authority";

  private final KeyPair keys = newKeys();
  private final Certificate root =
      sign(NAME, keys, Extension.basicConstraints, new BasicConstraints(true));

  Authority() throws GeneralSecurityException {}

  SSLContext anonymous() throws GeneralSecurityException, IOException {
    return context(null);
  }

  /** Returns a context with a certificate for this IP address. */
  SSLContext certified(String address) throws GeneralSecurityException, IOException {
    KeyPair own = newKeys();
    GeneralNames names = new GeneralNames(new GeneralName(GeneralName.iPAddress, address));
    Certificate[] chain = {sign("CN=peer", own, Extension.subjectAlternativeName, names), root};
    KeyStore store = emptyStore();
    store.setKeyEntry("peer", own.getPrivate(), new char[0], chain);
    KeyManagerFactory managers = KeyManagerFactory.getInstance("SunX509");
    managers.init(store, new char[0]);
    return context(managers.getKeyManagers());
  }

  private SSLContext context(KeyManager[] identity) throws GeneralSecurityException, IOException {
    KeyStore store = emptyStore();
    store.setCertificateEntry("root", root);
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(identity, trust.getTrustManagers(), null);
    return context;
  }

  private Certificate sign(
      String subject, KeyPair own, ASN1ObjectIdentifier extension, ASN1Encodable value)
      throws GeneralSecurityException {
    Instant now = Instant.now();
    try {
      return new JcaX509CertificateConverter()
          .getCertificate(
              new JcaX509v3CertificateBuilder(
                      new X500Name(NAME),
                      BigInteger.valueOf(System.nanoTime()).abs(),
                      Date.from(now.minus(Duration.ofDays(1))),
                      Date.from(now.plus(Duration.ofDays(1))),
                      new X500Name(subject),
                      own.getPublic())
                  .addExtension(extension, false, value)
                  .build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate())));
    } catch (IOException | OperatorCreationException e) {
      throw new GeneralSecurityException(e);
    }
  }

  private static KeyPair newKeys() throws GeneralSecurityException {
    KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(256);
    return generator.generateKeyPair();
  }

  private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    return store;
  }
}
