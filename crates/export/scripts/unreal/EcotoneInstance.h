// The row type of the DataTables that `ecotone export --to unreal` writes.

#pragma once

#include "CoreMinimal.h"
#include "Engine/DataTable.h"
#include "EcotoneInstance.generated.h"

USTRUCT(BlueprintType)
struct FEcotoneInstance : public FTableRowBase
{
	GENERATED_BODY()

	/** In world space. In PCG, map it to $Transform. */
	UPROPERTY(EditAnywhere, BlueprintReadOnly, Category = "Ecotone")
	FTransform Transform;

	/** The static mesh to spawn. */
	UPROPERTY(EditAnywhere, BlueprintReadOnly, Category = "Ecotone")
	FSoftObjectPath Mesh;

	UPROPERTY(EditAnywhere, BlueprintReadOnly, Category = "Ecotone")
	FString Kind;

	UPROPERTY(EditAnywhere, BlueprintReadOnly, Category = "Ecotone")
	FString Variant;

	/** The same in every export that holds the instance. */
	UPROPERTY(EditAnywhere, BlueprintReadOnly, Category = "Ecotone")
	FString Id;

	/** A place's name, or an animal's herd. */
	UPROPERTY(EditAnywhere, BlueprintReadOnly, Category = "Ecotone")
	FString Label;
};
