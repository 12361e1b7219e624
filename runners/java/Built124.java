import dev.langchain4j.data.audio.Audio;
import dev.langchain4j.data.message.*;
import java.util.List;
import java.util.Map;

/** Adds what 1.24.0 can build. */
public class Built124 extends Built110 {
    public static void main(String[] arguments) {
        Built110.main(arguments);
        print("failed-result",
                AiMessage.from(TIDE),
                ToolExecutionResultMessage.builder().id("c1").toolName("tide").text("no data").isError(true).build());
        ImageContent chart = ImageContent.from("https://example.com/a.png", ImageContent.DetailLevel.HIGH);
        print("image-in-result",
                AiMessage.from(TIDE),
                ToolExecutionResultMessage.builder()
                        .id("c1").toolName("tide").contents(List.of(TextContent.from("low"), chart)).build());
        Audio audio = Audio.builder().binaryData("RIFF".getBytes()).mimeType("audio/wav").build();
        print("generated-audio", AiMessage.builder()
                .text("Here.").attributes(Map.of(AiMessage.GENERATED_AUDIO_KEY, List.of(audio))).build());
    }
}
