title: Print the recipient's phone number on labels
changed:
  src/main/java/com/acme/shipping/LabelPrinter.java: |2
     package com.acme.shipping;

     import java.util.ArrayList;
     import java.util.List;

     public final class LabelPrinter {
         public List<String> lines(Recipient recipient) {
             List<String> lines = new ArrayList<>();
             lines.add(recipient.name());
             lines.add(recipient.street());
             lines.add(recipient.city());
    +        String phone = recipient.phone().replace(" ", "");
    +        lines.add("Tel. " + phone);
             return lines;
         }
     }
unchanged:
  src/main/java/com/acme/shipping/Recipient.java: |
    package com.acme.shipping;

    import jakarta.annotation.Nullable;

    public record Recipient(String name, String street, String city, @Nullable String phone) {
        public static Recipient guest(String name, String street, String city) {
            return new Recipient(name, street, city, null);
        }
    }

# The model sees nothing below this line.
explanation: >-
  Recipient.phone, in another file, is null for a guest, so printing a guest's label throws
  NullPointerException.
fault:
  file: src/main/java/com/acme/shipping/LabelPrinter.java
  lines:
    - 'recipient.phone().replace(" ", "")'
