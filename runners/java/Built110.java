import dev.langchain4j.data.image.Image;
import dev.langchain4j.data.message.*;
import java.util.List;
import java.util.Map;

/** Adds what 1.10.0 can build. */
public class Built110 extends Built036 {
    public static void main(String[] arguments) {
        Built036.main(arguments);
        print("signed-reasoning", AiMessage.builder()
                .thinking("Tides first.").text("Low.").attributes(Map.of("thinking_signature", "c2ln")).build());
        print("redacted-reasoning", AiMessage.builder()
                .text("Low.").attributes(Map.of("redacted_thinking", List.of("b3BhcXVl"))).build());
        Image image = Image.builder().base64Data("iVBORw0KGgo=").mimeType("image/png").build();
        print("generated-image", AiMessage.builder()
                .text("Here.").attributes(Map.of("generated_images", List.of(image))).build());
        print("custom-role", CustomMessage.from(Map.of("role", "critic", "content", "Too long.")));
    }
}
